# SPDX-License-Identifier: GPL-2.0
# 10,000 attach and detach cycles under load, hotplug, modules, perf, kprobes, livepatch and
# both flight recorders.
# qemu: -smp 3
# variants: base debug
# seconds: 7200
patch=/sys/kernel/livepatch/pt_livepatch

# repeat NAME: runs a function until the cycles are done, and at least once.
repeat() {
	(
		rounds=0
		until [ $rounds -gt 0 ] && [ -e stop ]; do
			"$1"
			rounds=$((rounds + 1))
			usleep 300000
		done
		echo "$1: $rounds rounds"
	) &
	workers="$workers $!"
}

hotplug() {
	echo 1 >/sys/devices/system/cpu/cpu2/online
	taskset 4 reads 200
	echo 0 >/sys/devices/system/cpu/cpu2/online
}

modules() {
	echo pt_target_a :mod:pt_late >"$T/set_ftrace_filter"
	load pt_late
	rmmod pt_late
}

perf_events() {
	function_event overlapping
}

kprobes() {
	echo 1 >"$T/events/kprobes/enable"
	echo 0 >"$T/events/kprobes/enable"
}

livepatch() {
	load pt_livepatch
	await grep -qx 0 $patch/transition
	echo 0 >$patch/enabled
	await rmmod pt_livepatch 2>/dev/null
}

recorders() {
	for tracer in function_flight function_graph_flight; do
		echo $tracer >"$FLIGHT/current_tracer"
		usleep 200000
		kb=$(((${kb:-0} + 100) % 300 + 16))
		echo $kb >"$FLIGHT/buffer_size_kb"
		taskset 1 reads 7
		has "$FLIGHT/trace" 'read_zero|pt_target_a'
	done
}

cycles() {
	workers=
	for worker in hotplug modules perf_events kprobes livepatch recorders; do
		repeat $worker
	done
	# The pauses give the slower workers many rounds.
	for cycle in $(seq 100 100 10000); do
		race churn 100
		# Taken now, since hotplug's messages can push it out of the log before the end.
		dmesg | grep 'pt_race: .* cycles' | tail -n 1 >>totals
		[ $((cycle % 500)) != 0 ] || echo "$cycle cycles at $(cut -d. -f1 /proc/uptime) s"
		usleep 200000
	done
	touch stop
	for worker in $workers; do
		wait "$worker" || fail "a worker failed"
	done
}

# perf's events do not survive hotplug, so whatever patches stays off the CPU that comes and goes.
echo 0 >/sys/devices/system/cpu/cpu2/online
echo 3 >/sys/devices/virtual/workqueue/cpumask
taskset -p 3 $$ >/dev/null
load pt_target
load pt_race
echo 'p pt_target_a' >"$T/kprobe_events"
echo pt_target_a >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
FLIGHT=$T/instances/flight
mkdir "$FLIGHT"
echo 'pt_target_*' read_zero 'vfs_*' '*cpuhp*' schedule >"$FLIGHT/set_ftrace_filter"
replayed cycles
awk '{ cycles += $(NF - 5); calls += $(NF - 3) }
	END { print cycles " cycles, " calls " calls, none missed" }' totals

reset_tracing
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
if [ -e /sys/kernel/debug/kmemleak ]; then
	# An object has to look the same in two scans, and be five seconds old.
	echo scan >/sys/kernel/debug/kmemleak
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak
	is "leaks" "$(cat /sys/kernel/debug/kmemleak)" ""
fi
