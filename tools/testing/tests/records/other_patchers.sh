# SPDX-License-Identifier: GPL-2.0
# Replay stays exact with tracepoints, and with kprobes of every kind.
probes() {
	echo 1 >"$T/events/sched/sched_switch/enable"
	echo 'p:site read_zero' >"$T/kprobe_events"
	echo 'r:return read_zero' >>"$T/kprobe_events"
	for offset in $(seq 17 60); do
		echo "p:inside$offset vfs_read+$offset" | put -a "$T/kprobe_events" >>placed
	done
	has placed ok
	echo 1 >"$T/events/kprobes/enable"
	await grep -q OPTIMIZED /sys/kernel/debug/kprobes/list
	reads 3
	is "the probe at the site" "$(count "$T/trace" ' site:')" 3
}

undo() {
	echo 0 >"$T/events/enable"
	: >"$T/kprobe_events"
}

replayed probes
replayed undo
