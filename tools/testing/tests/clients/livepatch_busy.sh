# SPDX-License-Identifier: GPL-2.0
# A live patch never switches a task that is in the old function, wherever a tracer has it stop.
# needs: LIVEPATCH POKETRACE_FLIGHT
# full: plain othergcc
unwind=/sys/module/pt_unwind/parameters
patch=/sys/kernel/livepatch/pt_busy_patch
load pt_target
load pt_unwind
echo 'pt_step_*' >"$T/set_ftrace_filter"
# The thread is preempted whenever this shell, or livepatch's worker, runs on its CPU.
taskset -p 1 $$ >/dev/null
for tracer in function_graph_flight function_graph; do
	echo $tracer >"$T/current_tracer"
	for try in $(seq 12); do
		echo 1 >$unwind/spin
		usleep $((try * 777))
		load pt_busy_patch
		is "the thread's state under $tracer, try $try" \
			"$(cat "/proc/$(cat $unwind/pid)/patch_state") $(cat $unwind/inside)" "0 Y"
		echo 0 >$unwind/spin
		echo 0 >$patch/enabled
		await rmmod pt_busy_patch 2>/dev/null
	done
done
