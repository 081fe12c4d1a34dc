# SPDX-License-Identifier: GPL-2.0
# The graph's filter on the command line holds for a recorder, from its start.
# needs: POKETRACE_FLIGHT
# boot: ftrace=function_graph_flight ftrace_graph_filter=do_one_initcall ftrace_graph_max_depth=1
is "the tracer" "$(cat "$T/current_tracer")" function_graph_flight
at_least "initcalls" "$(count "$T/trace" 'do_one_initcall\(\)')" 100
is "other calls" "$(grep -F '()' "$T/trace" | grep -v do_one_initcall | head -n 3)" ""
