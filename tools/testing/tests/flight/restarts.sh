# SPDX-License-Identifier: GPL-2.0
# A recorder starts at once and is exact, even while a task keeps old trampolines from being freed.
# needs: POKETRACE_FLIGHT SMP
load pt_target
load pt_race
echo pt_target_a >"$T/set_ftrace_filter"
# On one CPU, since an emulated CPU that spins makes each wait for it very long.
taskset -p 1 $$ >/dev/null
stall 100
for round in $(seq 5); do
	for tracer in function_flight function_graph_flight; do
		echo $tracer >"$T/current_tracer"
		calls a "$round"
		is "$tracer, round $round" "$(count "$T/trace" '[:|] +pt_target_a')" "$round"
	done
done
is "the task still stalls" "$(cat "$RACE/stalling")" Y
at_least "trampolines that wait" "$(state pending_frees)" 9
end_stall

await state_is pending_frees 0
: >"$T/trace"
calls a 4
is "afterwards" "$(count "$T/trace" '\| +pt_target_a')" 4
