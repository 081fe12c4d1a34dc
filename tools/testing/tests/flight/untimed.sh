# SPDX-License-Identifier: GPL-2.0
# With noflight-clock the order is exact, among other events too, and no duration is printed.
# needs: POKETRACE_FLIGHT
load pt_target
echo pt_target_a pt_target_b pt_target_outer >"$T/set_ftrace_filter"
for tracer in function_flight function_graph_flight; do
	echo $tracer >"$T/current_tracer"
	echo noflight-clock >"$T/trace_options"
	calls a 1
	echo one >"$T/trace_marker"
	calls outer 1
	echo two >"$T/trace_marker"
	calls b 1000
	is "the order" "$(grep -v '^#' "$T/trace" | grep -Eo ' pt_target_[a-z]+|one|two' |
		sed 's/.*pt_//' | uniq -c | xargs)" \
		"1 target_a 1 one 1 target_outer 2 target_a 1 target_b 1 two 1000 target_b"
	lacks "$T/trace" '[0-9] us '
	echo flight-clock >"$T/trace_options"
done
