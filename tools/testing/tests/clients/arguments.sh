# SPDX-License-Identifier: GPL-2.0
# The tracers show a function's arguments, return value and return address.
# linux: 7.3
# needs: FUNCTION_TRACE_ARGS FUNCTION_GRAPH_RETVAL FUNCTION_GRAPH_RETADDR
trap 'for option in func-args funcgraph-args funcgraph-retaddr funcgraph-retval; do
	echo 0 >"$T/options/$option"; done' EXIT
echo read_zero >"$T/set_ftrace_filter"
read_seven() {
	dd if=/dev/zero of=/dev/null bs=7 count=1 2>/dev/null
}

echo 1 >"$T/options/func-args"
echo function >"$T/current_tracer"
read_seven
has "$T/trace" 'read_zero\(file=0x[0-9a-f]+, buf=0x[0-9a-f]+, count=(0x)?7, .*<-(vfs|ksys)_read'

for option in args retaddr retval; do
	echo 1 >"$T/options/funcgraph-$option"
done
echo function_graph >"$T/current_tracer"
read_seven
has "$T/trace" 'read_zero\(file=.* count=(0x)?7, .*<-(vfs|ksys)_read\+0x.*ret=(0x)?7 '
