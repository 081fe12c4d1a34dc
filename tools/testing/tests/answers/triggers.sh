# SPDX-License-Identifier: GPL-2.0
# The history ends at the trigger, which fires only for what it names.
# needs: POKETRACE_FLIGHT
# full: lockdep debug

exits 0 poketrace record --on write_null -- sh -c 'reads 7; echo >/dev/null; reads 5'
is "reads before the call" "$(reported poketrace.data read_zero)" 7
poketrace calls --task sh --last 1 >end
has end ' write_null\(\) \{$'

# Another recorder and the graph tracer hook the same returns.
# With KASAN, Linux's graph tracer on every function leaves the guest almost no time to run.
! configured KASAN || echo '*mount*' read_zero >"$T/set_ftrace_filter"
echo function_graph >"$T/current_tracer"
mkdir "$T/instances/other"
echo function_graph_flight >"$T/instances/other/current_tracer"
exits 0 poketrace record --on-error path_mount=einval -- \
	sh -c 'mount -t nosuchfs none /run; reads 3; known mount; reads 5'
has said 'path_mount returned -22 \(EINVAL\)'
is "reads before the failure" "$(reported poketrace.data read_zero)" 3
rmdir "$T/instances/other"
echo nop >"$T/current_tracer"
exits 0 poketrace record --on-error path_mount --on write_null -- \
	sh -c 'mount -t nosuchfs none /run; known mount'
has said 'path_mount returned -19 \(ENODEV\)'

# The recorder calls some of these itself.
record_in_background --all -o other
exits 1 poketrace record --slower-than '_raw_spin_*=1h' --slower-than '*read*=1h' -- reads 100
kill $!
wait $!

exits 1 poketrace record --on write_null -- reads 4
has said '0 of 1 triggers fired'
is "reads when the command has ended" "$(reported poketrace.data read_zero)" 4

record_in_background --on write_null
reads 6
kill -INT $!
wait $!
is "reads before Ctrl-C" "$(reported poketrace.data read_zero)" 6

# The rings start too small for this much of a busy CPU, and grow.
exits 0 poketrace record --history 300ms -- sh -c \
	'reads 1000000000 & sleep 3; kill $!'
has said 'saved the last 300 ms$'
