# SPDX-License-Identifier: GPL-2.0
# A command's calls are all there, with those of its descendants and no others, however slow the
# reader is and whatever another user has set.
# needs: POKETRACE_FLIGHT
# full: lockdep debug plain

sh -c 'while :; do reads 10; usleep 20000; done' &
bystander=$!
echo 1 >"$T/max_graph_depth"
echo 0 >"$T/options/flight-clock"
echo vfs_write >"$T/set_graph_function"
exits 0 poketrace record -- known family 1000
echo 0 >"$T/max_graph_depth"
is "reads of the family" "$(reported poketrace.data read_zero)" 4000
exits 0 poketrace record --all --filter read_zero -o all -- sleep 1
at_least "reads of a bystander" "$(reported all read_zero)" 10
is "functions under a filter" "$(poketrace report all | grep -c '^ *[0-9]')" 1
kill $bystander
wait $bystander || true

# The recorder is stopped for two seconds, in which the command would fill its rings many times.
# KASAN walks the stack at each allocation, so one exec or exit there would fill a ring by itself,
# and a task cannot be held back within a system call.
set --
! configured KASAN || set -- --filter read_zero --filter vfs_read --filter rw_verify_area
# shellcheck disable=SC2016
poketrace record --memory 2M "$@" -- sh -c 'kill -STOP $PPID; : >stopped; exec reads 50000' 2>said &
await test -e stopped
sleep 2
kill -CONT $!
wait $!
has said 'held back'
is "reads behind a slow reader" "$(reported poketrace.data read_zero)" 50000

# A reader that does nothing holds nobody back for ever, and what is lost then is counted.
# shellcheck disable=SC2016
exits 0 poketrace record --memory 2M --filter read_zero -- \
	sh -c 'kill -STOP $PPID; reads 200000; kill -CONT $PPID'
lost=$(sed -n 's/.*note: \([0-9]*\) calls and returns were lost.*/\1/p' said)
at_least "lost records" "$lost" 1
is "saved and lost" $(($(sed -n 's/.* has \([0-9]*\) calls and returns.*/\1/p' said) + lost)) 400000
for view in calls report 'flame --folded' 'timeline -o trace'; do
	# shellcheck disable=SC2086
	poketrace $view 2>notes >/dev/null
	has notes "not whole: $lost calls and returns were lost"
done

# Two modules that have had the same addresses keep their own names.
exits 0 poketrace record --filter ':mod:pt_target' --filter ':mod:pt_rare' -- sh -c '
	insmod /opt/modules/pt_target.ko; echo a 7 >/sys/module/pt_target/parameters/call; rmmod pt_target
	insmod /opt/modules/pt_rare.ko; echo 9 >/sys/module/pt_rare/parameters/serve; rmmod pt_rare'
is "calls of modules that have gone" \
	"$(reported poketrace.data pt_target_a) $(reported poketrace.data pt_request)" "7 9"
