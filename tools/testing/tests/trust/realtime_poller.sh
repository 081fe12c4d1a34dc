# SPDX-License-Identifier: GPL-2.0
# A real-time task that never leaves its isolated CPU holds nothing up, and while nothing is
# traced it is never made to leave.
# needs: HOTPLUG_CPU POKETRACE_FLIGHT
# qemu: -smp 3
# boot: isolcpus=2 nosoftlockup
# full: lockdep
ends() {
	rm -f ended
	(
		eval "$1"
		touch ended
	) &
	for _ in $(seq 100); do
		[ ! -e ended ] || return 0
		usleep 50000
	done
	fail "blocked: $1"
}

preemptions() {
	sed -n 's/^nonvoluntary_ctxt_switches:\t//p' "/proc/$poller/status"
}

await state_is pending_frees 0
# Soon after boot, x86 stops all CPUs to change to its final clock.
await sh -c '! grep -q early /sys/devices/system/clocksource/clocksource0/current_clocksource'
# Otherwise the kernel now and then lets ordinary tasks run there.
for server in /sys/kernel/debug/sched/*_server/cpu2/runtime; do
	echo 0 >"$server"
done
load pt_target
# Linux sets up the trace buffer and the graph tracer when they are first used. On stock too,
# that needs an ordinary task to run on each CPU.
echo pt_target_a >"$T/set_ftrace_filter"
echo function_graph >"$T/current_tracer"
echo nop >"$T/current_tracer"
taskset 4 chrt -f 50 busybox sh -c ': >polling; while :; do :; done' &
poller=$!
trap 'kill -9 $poller' EXIT
await test -e polling

before=$(preemptions)
echo 1 >"$T/events/workqueue/workqueue_execute_end/enable"
ends 'load pt_late; rmmod pt_late'
ends "await grep -q 'function free_data_worker' $T/trace"
is "preemptions while nothing is traced" $(($(preemptions) - before)) 0
ends 'echo 1 >/sys/kernel/tracing/events/sched/sched_switch/enable'

# These wait for the callbacks on every CPU before they return.
echo 'pt_target_[ab]:traceoff' >"$T/set_ftrace_filter"
ends "echo '!pt_target_a:traceoff' >>$T/set_ftrace_filter"
ends "echo '!pt_target_b:traceoff' >>$T/set_ftrace_filter"
if configured DYNAMIC_FTRACE_WITH_DIRECT_CALLS && configured DEBUG_INFO_BTF; then
	ends 'bpf_client count fentry read_zero true' >/dev/null
fi
echo pt_target_a >"$T/set_ftrace_filter"
for tracer in function_flight function_graph_flight nop; do
	ends "echo $tracer >$T/current_tracer"
done
ends 'load pt_late'
ends 'echo 0 >/sys/devices/system/cpu/cpu1/online'
