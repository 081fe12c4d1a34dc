# SPDX-License-Identifier: GPL-2.0
# Function commands act, print, count down and go.
# full: lockdep plain debug
filter=$T/set_ftrace_filter
load pt_target
echo pt_target_a:traceoff:2 pt_target_b:traceon >"$filter"
has "$filter" '^pt_target_a \[pt_target\]:traceoff:count=2$'
calls a 1
is traceoff "$(cat "$T/tracing_on")" 0
calls b 1
is traceon "$(cat "$T/tracing_on")" 1
has "$filter" ':traceoff:count=1$'
echo '!pt_target_a:traceoff:0' '!pt_target_b:traceon' >"$filter"

echo 'pt_target_?:stacktrace' >"$filter"
echo '!pt_target_a:stacktrace' >"$filter"
is "probes left" "$(count "$filter" stacktrace)" 2
calls outer 1
is stacktrace "$(count "$T/trace" '<stack trace>')" 1
has "$T/trace" '=> pt_target_call'
has "$T/trace" '\] \.\.\.\.\. .*<stack trace>'
lacks "$T/trace" '=> (call_|ftrace_)'
echo '!*:stacktrace' >"$filter"

event=$T/events/sched/sched_process_fork/enable
echo 'pt_target_[ab]:enable_event:sched:sched_process_fork' \
	pt_target_c:disable_event:sched:sched_process_fork >"$filter"
calls a 1
is enable_event "$(cat "$event")" '1*'
calls c 1
is disable_event "$(cat "$event")" '0*'
echo '!pt_target_?:enable_event:sched:sched_process_fork' \
	'!pt_target_c:disable_event:sched:sched_process_fork' >"$filter"
is "the event afterwards" "$(cat "$event")" 0

# A command stays in sight when its module goes, and can be given to the next one.
load pt_late
echo pt_late_work:disable_event:sched:sched_process_fork >"$filter"
rmmod pt_late
is "an orphan" "$(cat "$event") $(count "$filter" '^0x[0-9a-f]+:disable_event:')" '0* 1'
load pt_late
echo pt_late_work:disable_event:sched:sched_process_fork >"$filter"
has "$filter" '^pt_late_work .*:disable_event:'
rmmod pt_late
echo '!*:disable_event:sched:sched_process_fork' >"$filter"
is "without the orphan" "$(cat "$event") $(count "$filter" disable_event)" '0 0'

echo pt_target_a:snapshot:1 >"$filter"
echo marked >"$T/trace_marker"
calls a 1
has "$T/snapshot" marked
echo '!pt_target_a:snapshot:0' >"$filter"
echo 0 >"$T/snapshot"

echo dumped >"$T/trace_marker"
echo pt_target_a:dump >"$filter"
calls a 1
dmesg | has - 'tracing_mark_write: dumped'
echo '!pt_target_a:dump' >"$filter"

mkdir "$T/instances/one"
echo pt_target_a:traceoff >"$T/instances/one/set_ftrace_filter"
rmdir "$T/instances/one"
is "ops left" "$(state ops)" 0
