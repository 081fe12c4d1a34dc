# SPDX-License-Identifier: GPL-2.0
# What a recorder cannot serve is refused with a cause, before it starts or while it runs.
# needs: POKETRACE_FLIGHT
logged() {
	has "$T/error_log" "flight recorder: error: .*$2"
	has "$T/error_log" "Command: $1"
	: >"$T/error_log"
}

# cannot TRACER FILE BAD GOOD CAUSE
cannot() {
	[ -e "$T/$2" ] || return 0
	echo function >"$T/current_tracer"
	echo "$3" >"$T/$2"
	refused EINVAL "$T/current_tracer" "$1"
	is "the tracer afterwards" "$(cat "$T/current_tracer")" function
	logged "${2#*/}" "$5"
	echo "$4" >"$T/$2"

	echo "$1" >"$T/current_tracer"
	before=$(cat "$T/$2")
	refused EINVAL "$T/$2" "$3"
	logged "${2#*/}" "$5"
	is "$2 afterwards" "$(cat "$T/$2" "$T/current_tracer")" "$before
$1"
	echo nop >"$T/current_tracer"
}

echo read_zero >"$T/set_ftrace_filter"
for option in func_stack_trace func-args; do
	cannot function_flight options/$option 1 0 'no room'
done
cannot function_flight options/func-no-repeats 1 0 'every call'
cannot function_flight options/overwrite 0 1 'always overwrites'
cannot function_flight trace_clock counter local 'clock'
for option in args overrun retaddr retval; do
	cannot function_graph_flight options/funcgraph-$option 1 0 'no room'
done
cannot function_graph_flight options/sleep-time 0 1 'include sleep'
cannot function_graph_flight max_graph_depth 2 0 'every call'
cannot function_graph_flight tracing_thresh 10 0 'every call'
cannot function_graph_flight set_graph_function read_zero '' 'every call'
cannot function_graph_flight set_graph_notrace read_zero '' 'every call'

echo function_graph_flight >"$T/current_tracer"
echo funcgraph-proc >"$T/trace_options"
reads 1
has "$T/trace_options" '^funcgraph-proc'
has "$T/trace" 'reads-[0-9]+ .*read_zero\(\)'
echo nofuncgraph-proc >"$T/trace_options"
refused EBUSY "$T/snapshot" 1

for i in 1 2 3 4 5 6 7 8; do
	mkdir "$T/instances/$i"
	echo read_zero >"$T/instances/$i/set_ftrace_filter"
	echo 16 >"$T/instances/$i/buffer_size_kb"
	[ $i = 8 ] || echo function_flight >"$T/instances/$i/current_tracer"
done
refused EBUSY "$T/instances/8/current_tracer" function_flight
has "$T/instances/8/error_log" 'At most 8'
rmdir "$T/instances/1"
echo function_flight >"$T/instances/8/current_tracer"
reads 2
is "calls in the eighth" "$(count "$T/instances/8/trace" 'read_zero <-')" 2
