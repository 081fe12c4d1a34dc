# SPDX-License-Identifier: GPL-2.0
# A recorder obeys the files of its instance, and shares its trace with other events.
# needs: POKETRACE_FLIGHT SMP
# full: lockdep
seen() {
	count "$I/trace" "pt_target_${1:-a}( <-|.*\(\))"
}

check() {
	echo pt_target_a pt_target_b >"$I/set_ftrace_filter"
	echo "$1" >"$I/current_tracer"
	calls a 3
	calls c 1
	is "calls, read twice" "$(seen) $(seen) $(seen c)" "3 3 0"
	echo 0 >"$I/tracing_on"
	calls a 1
	echo 1 >"$I/tracing_on"
	calls a 2
	is "around tracing_on" "$(seen)" 5
	calls a 1
	: >"$I/trace"
	is "after clearing" "$(seen)" 0

	echo pt_target_b >"$I/set_ftrace_notrace"
	calls outer 1
	is "with set_ftrace_notrace" "$(seen) $(seen b)" "2 0"
	: >"$I/set_ftrace_notrace"
	echo $$ >"$I/set_ftrace_pid"
	(calls a 10)
	calls a 1
	: >"$I/set_ftrace_pid"
	(calls a 100)
	is "around set_ftrace_pid" "$(seen)" 103

	: >"$I/trace"
	echo 1 >"$I/tracing_cpumask"
	taskset -p 2 $$ >/dev/null
	calls a 1
	taskset -p 1 $$ >/dev/null
	calls a 2
	echo 3 >"$I/tracing_cpumask"
	is "with tracing_cpumask" "$(seen)" 2

	echo pt_target_c:traceoff >>"$I/set_ftrace_filter"
	calls a 1
	calls c 1
	calls a 1
	is "with traceoff" "$(seen) $(cat "$I/tracing_on")" "3 0"
	echo '!pt_target_c:traceoff' >>"$I/set_ftrace_filter"
	echo 1 >"$I/tracing_on"

	calls a 1
	echo 100 >"$I/buffer_size_kb"
	is "across a resize" "$(seen)" 4
	calls a 30000
	kept=$(cpu_stat "$I" entries)
	is "kept and overwritten" $((kept + $(cpu_stat "$I" overrun))) $((30004 * $2))
	at_least "events in 100 KB" "$kept" 1000
	at_least "overwritten" "$(cpu_stat "$I" overrun)" 10000
	echo 4000 >"$I/buffer_size_kb"
	: >"$I/trace"
	calls a 20000
	is "events in 4,000 KB" "$(cpu_stat "$I" entries)" $((20000 * $2))
	echo 1408 >"$I/buffer_size_kb"

	for clock in mono local; do
		echo $clock >"$I/trace_clock"
		calls a 1
		echo one >"$I/trace_marker"
		calls b 1
		usleep 100000
		echo two >"$I/trace_marker"
		calls a 1
		is "among markers, by $clock" \
			"$(grep -v '^#' "$I/trace" | grep -Eo 'target_[ab]|one|two' | xargs)" \
			"target_a one target_b two target_a"
	done
	echo nop >"$I/current_tracer"
}

load pt_target
mkdir "$T/instances/one"
for I in "$T" "$T/instances/one"; do
	check function_flight 1
	check function_graph_flight 2
done
