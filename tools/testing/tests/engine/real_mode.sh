# SPDX-License-Identifier: GPL-2.0
# A call with the MMU off is recorded, and passes by the ops that may be out of its reach.
# arch: powerpc
unmapped() {
	echo 49 >/sys/module/pt_real_mode/parameters/call
	is "the result" "$(cat /sys/module/pt_real_mode/parameters/result)" 7
}

load_ops
load pt_real_mode
echo int_sqrt >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
unmapped
is "the function tracer" "$(count "$T/trace" 'int_sqrt <-')" 1
ops "new 0" "filter 0 int_sqrt" "register 0"
unmapped
is "beside a module's ops" "$(count "$T/trace" 'int_sqrt <-') $(hits 0)" "2 0"
ops "free 0"

for tracer in function_flight function_graph_flight; do
	echo $tracer >"$T/current_tracer"
	unmapped
	is "a recorder, whose ring is out of reach" "$(count "$T/trace" int_sqrt)" 0
done
echo nop >"$T/current_tracer"

echo int_sqrt >"$T/set_graph_function"
echo function_graph >"$T/current_tracer"
echo 1 >"$T/function_profile_enabled"
unmapped
is "the graph tracer" "$(count "$T/trace" 'int_sqrt\(\)')" 1
cat "$T"/trace_stat/function* | has - 'int_sqrt +1 '
echo 0 >"$T/function_profile_enabled"
echo nop >"$T/current_tracer"
perf stat -x , -o counts -e ftrace:function --filter 'ip == int_sqrt' \
	sh -c 'echo 49 >/sys/module/pt_real_mode/parameters/call'
has counts '^0,'
