# SPDX-License-Identifier: GPL-2.0
# Under each of the graph's settings a recorder prints what Linux's tracer prints, values included.
# needs: POKETRACE_FLIGHT
# full: othergcc
graph_of() {
	: >"$T/trace"
	calls outer 2
	calls waiter 1
	calls c 1
	sed -n 's/^[^#][^|]*|//p; /Overruns/p' "$T/trace" >"$1"
}

# same FILE VALUE USUAL: the recorder is running by the time that it gets the setting.
same() {
	[ -e "$T/$1" ] || return 0
	echo "$2" >"$T/$1"
	echo function_graph >"$T/current_tracer"
	graph_of linux
	echo "$3" >"$T/$1"
	echo function_graph_flight >"$T/current_tracer"
	graph_of usual
	echo "$2" >"$T/$1"
	graph_of ours
	echo "$3" >"$T/$1"
	has ours pt_target
	cmp linux ours || fail "$1 differs: $(diff linux ours | head -n 20)"
	! cmp -s usual ours || fail "$1 changes nothing"
}

load pt_target
echo pt_target_outer pt_target_a pt_target_b pt_target_c pt_target_waiter pt_target_slow \
	>"$T/set_ftrace_filter"
echo 0 >"$T/options/funcgraph-irqs"
same set_graph_function pt_target_outer ''
same set_graph_notrace pt_target_outer ''
same max_graph_depth 1 0
same tracing_thresh 500 0
for option in retval retaddr overrun; do
	same options/funcgraph-$option 1 0
done

if configured FUNCTION_TRACE_ARGS; then
	echo 1 >"$T/options/funcgraph-args"
	echo read_zero >"$T/set_ftrace_filter"
	reads 1
	has "$T/trace" 'read_zero\(file=0x[0-9a-f]+, .*count=(0x)?1,'
	echo 0 >"$T/options/funcgraph-args"
fi

echo update_process_times >"$T/set_ftrace_filter"
: >"$T/trace"
usleep 50000
lacks "$T/trace" update_process_times
echo 1 >"$T/options/funcgraph-irqs"
await grep -q update_process_times "$T/trace"
