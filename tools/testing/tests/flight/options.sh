# SPDX-License-Identifier: GPL-2.0
# Every option, clock and trigger of the kernel leaves a recorder exact, or is refused with a cause.
# needs: POKETRACE_FLIGHT
logged() {
	has "$T/error_log" "flight recorder: error: .*$2"
	has "$T/error_log" "Command: $1"
	: >"$T/error_log"
}

# cannot TRACER OPTION BAD GOOD CAUSE
cannot() {
	echo function >"$T/current_tracer"
	echo "$3" >"$T/options/$2"
	refused EINVAL "$T/current_tracer" "$1"
	is "the tracer afterwards" "$(cat "$T/current_tracer")" function
	logged "$2" "$5"
	echo "$4" >"$T/options/$2"

	echo "$1" >"$T/current_tracer"
	refused EINVAL "$T/options/$2" "$3"
	logged "$2" "$5"
	is "$2 afterwards" "$(cat "$T/options/$2" "$T/current_tracer" | xargs)" "$4 $1"
	echo nop >"$T/current_tracer"
}

# records_exactly WHAT: the count is that of the ring, since many options change what is printed.
records_exactly() {
	before=$(cpu_stat "$T" entries)
	calls a 3
	is "records with $1" $(($(cpu_stat "$T" entries) - before)) $((3 * per_call))
}

load pt_target
echo pt_target_a >"$T/set_ftrace_filter"
cannot function_flight func_stack_trace 1 0 'no stack traces'
cannot function_flight func-no-repeats 1 0 'every call'
cannot function_graph_flight sleep-time 0 1 'include sleep'

per_call=0
for tracer in function_flight function_graph_flight; do
	per_call=$((per_call + 1))
	echo $tracer >"$T/current_tracer"
	for option in $(xargs <"$T/trace_options"); do
		case $option in
		nofunc_stack_trace | nofunc-no-repeats | sleep-time | trace_printk_dest) continue ;;
		no*) other=${option#no} ;;
		*) other=no$option ;;
		esac
		echo "$other" >"$T/trace_options"
		records_exactly "$other"
		echo "$option" >"$T/trace_options"
	done
	for clock in $(tr -d '[]' <"$T/trace_clock") local; do
		echo "$clock" >"$T/trace_clock"
		calls a 1
		echo between >"$T/trace_marker"
		calls a 1
		is "the order by $clock" "$(grep -Eo 'target_a|between' "$T/trace" | sort | xargs)" \
			"between target_a target_a"
		[ "$clock" = uptime ] ||
			is "the order by $clock" "$(grep -Eo 'target_a|between' "$T/trace" | xargs)" \
				"target_a between target_a"
	done
	for command in traceon traceoff snapshot stacktrace enable_event:sched:sched_process_exec \
		disable_event:sched:sched_process_exec; do
		echo "pt_target_c:$command" >>"$T/set_ftrace_filter"
		records_exactly "$command"
		echo "!pt_target_c:$command" >>"$T/set_ftrace_filter"
	done
	echo 0 >"$T/snapshot"

	echo 16 >"$T/buffer_size_kb"
	echo 0 >"$T/options/overwrite"
	: >"$T/trace"
	calls a 30000
	at_least "dropped under nooverwrite" "$(cpu_stat "$T" 'dropped events')" 10000
	is "overwritten under nooverwrite" "$(cpu_stat "$T" overrun)" 0
	echo 1 >"$T/options/overwrite"
	echo 1408 >"$T/buffer_size_kb"
done
echo nop >"$T/current_tracer"

for i in 1 2 3 4 5 6 7 8 9; do
	mkdir "$T/instances/$i"
	echo read_zero >"$T/instances/$i/set_ftrace_filter"
	echo 16 >"$T/instances/$i/buffer_size_kb"
	[ $i = 9 ] || echo function_flight >"$T/instances/$i/current_tracer"
done
refused EBUSY "$T/instances/9/current_tracer" function_flight
has "$T/instances/9/error_log" 'At most 8'
rmdir "$T/instances/1"
echo function_flight >"$T/instances/9/current_tracer"
reads 2
is "calls in the ninth" "$(count "$T/instances/9/trace" 'read_zero <-')" 2

# Recorders in instances keep nobody from an option.
echo function_graph_flight >"$T/instances/2/current_tracer"
for setting in options/func_stack_trace max_graph_depth tracing_thresh; do
	echo 1 >"$T/$setting"
	echo 0 >"$T/$setting"
done
echo 0 >"$T/options/sleep-time"
echo 1 >"$T/options/sleep-time"
