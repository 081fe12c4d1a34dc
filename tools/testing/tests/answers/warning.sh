# SPDX-License-Identifier: GPL-2.0
# The history ends where a WARN begins, and each WARN counts once.
# needs: POKETRACE_FLIGHT
# boot: loglevel=7
# provokes: WARNING: .*pt_rare
load pt_rare
exits 0 poketrace record --on-warn -- sh -c 'echo 1 >/sys/module/pt_rare/parameters/warn'
has said '^poketrace: the kernel warned, in task '
is "requests before the first" "$(reported poketrace.data pt_request)" 1
poketrace calls --task sh --function warn >inside
lacks inside 'vprintk|console'

poketrace record --on-warn --count 3 --json -- \
	sh -c 'echo 1 >/sys/module/pt_rare/parameters/warn; sleep 1' >result || true
has result '"nanoseconds": null'
is "warnings, saved and missed" \
	$(($(grep -o '"on-warn"' result | wc -l) + $(sed -n 's/.*"missed_triggers": \([0-9]*\).*/\1/p' result))) 2
