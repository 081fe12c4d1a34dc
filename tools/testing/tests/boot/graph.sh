# SPDX-License-Identifier: GPL-2.0
# The graph tracer starts at boot, with its own parameters.
# boot: ftrace=function_graph ftrace_filter=*sys_read,vfs_read,read_zero,rw_verify_area ftrace_graph_filter=vfs_read ftrace_graph_notrace=rw_verify_area ftrace_graph_max_depth=9
is "the sets" "$(cat "$T/set_graph_function" "$T/set_graph_notrace" "$T/max_graph_depth" | xargs)" \
	"vfs_read rw_verify_area 9"
: >"$T/trace"
reads 3
echo 0 >"$T/tracing_on"
is "calls" "$(count "$T/trace" 'read_zero\(\)')" 3
lacks "$T/trace" 'rw_verify_area|sys_read'
