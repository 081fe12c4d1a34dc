# SPDX-License-Identifier: GPL-2.0
# The profiler counts each call once, gives each CPU its own, and shares returns with the graph.
# needs: FUNCTION_PROFILER FUNCTION_GRAPH_TRACER SMP MODULES
# full: lockdep debug othergcc
profiler() {
	echo "$1" >"$T/function_profile_enabled"
}

# figure FUNCTION COLUMN [CPU]: added up, and rounded down.
figure() {
	cat "$T"/trace_stat/function"${3:-}"* |
		awk -v name="$1" -v column="$2" '$1 == name { n += $column } END { print int(n) }'
}

load pt_target
load pt_storm
echo 'pt_call_*' >"$T/set_ftrace_filter"
profiler 1
echo 1000 >/sys/module/pt_storm/parameters/storm
profiler 0
is "calls in a storm" "$(cat "$T"/trace_stat/function* | awk '/pt_call_/ { n += $2 } END { print n }')" \
	"$(cat /sys/module/pt_storm/parameters/calls)"

# The filter changes, and a module comes and goes, while it runs.
profiler 1
echo read_zero pt_late_work:mod:pt_late >"$T/set_ftrace_filter"
taskset 1 reads 3
taskset 2 reads 5
load pt_late
is "in a new module" "$(profiled pt_late_work)" 3
rmmod pt_late
profiler 0
is "on each CPU" "$(figure read_zero 2 0) $(figure read_zero 2 1) $(profiled pt_call_0)" "3 5 0"

echo pt_target_slow pt_target_waiter >"$T/set_ftrace_filter"
for tracer in nop function_graph function_graph_flight; do
	grep -qw $tracer "$T/available_tracers" || continue
	profiler 1
	echo $tracer >"$T/current_tracer"
	calls waiter 2
	profiler 0
	is "calls beside $tracer" "$(profiled pt_target_slow)" 2
	at_least "their time beside $tracer" "$(figure pt_target_waiter 3)" 3800
	at_least "the time around them" "$(cat /sys/module/pt_target/parameters/took_us)" \
		"$(figure pt_target_waiter 3)"
	[ $tracer = nop ] || is "returns in its trace" "$(count "$T/trace" ' us +\| +(}|pt_target_slow)')" 4
done
echo nop >"$T/current_tracer"

# A call sleeps from one run into the next, which has cleared its record.
mkfifo wake
echo '*pipe_read' >"$T/set_ftrace_filter"
exec 8<>wake
profiler 1
head -c 1 <&8 &
await grep -q pipe_read "/proc/$!/stack"
sleep 1
profiler 0
echo read_zero >"$T/set_ftrace_filter"
profiler 1
taskset 1 reads 1
taskset 2 reads 1
echo >&8
wait $!
profiler 0
is "microseconds from an earlier run" $(($(figure read_zero 3) / 100000)) 0
