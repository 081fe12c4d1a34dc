# SPDX-License-Identifier: GPL-2.0
# LOST stands where calls were lost, with their number, and a reader that leaves early loses none.
# needs: POKETRACE_FLIGHT
drain() {
	echo 0 >"$T/tracing_on"
	cat "$T/trace_pipe" >>piped
	echo 1 >"$T/tracing_on"
}

load pt_target
taskset -p 1 $$ >/dev/null
echo pt_target_a pt_target_b pt_target_c >"$T/set_ftrace_filter"
echo 16 >"$T/buffer_size_kb"
echo function_flight >"$T/current_tracer"

calls a 100
read -r line <"$T/trace_pipe"
echo "$line" >piped
is "calls that are left" "$(count "$T/trace" pt_target_a)" 99
calls b 500
calls c 40000
is "in trace" "$(grep -Eo 'target_[abc] |LOST' "$T/trace" | uniq | xargs)" "target_a LOST target_c"
drain
is "in the pipe" "$(grep -Eo 'target_[abc] |LOST' piped | uniq | xargs)" "target_a LOST target_c"
is "read and lost" $(($(count piped pt_target_) + $(sed -n 's/.*LOST \([0-9]*\).*/\1/p' piped))) 40600
echo 1408 >"$T/buffer_size_kb"
