# SPDX-License-Identifier: GPL-2.0
# The tracers of latency with interrupts or preemption off record functions.
# variants:
# full: lockdep debug

# On so slow a kernel, Linux's fair server can start its timer twice, and warn.
server=/sys/kernel/debug/sched/fair_server
runtime=$(cat $server/cpu0/runtime)
echo 0 | tee $server/cpu*/runtime

# No CPU may idle: on powerpc these tracers then take a lock while RCU is not watching.
spinners=
for cpu in 1 2; do
	taskset $cpu sh -c 'while :; do :; done' &
	spinners="$spinners $!"
done
trap 'echo nop >"$T/current_tracer"; kill $spinners; echo "$runtime" | tee $server/cpu*/runtime' EXIT

echo '_raw_spin_*' >"$T/set_ftrace_filter"
for tracer in irqsoff preemptoff; do
	echo $tracer >"$T/current_tracer"
	until grep -q '_raw_spin.* <-' "$T/trace"; do
		echo 0 >"$T/tracing_max_latency"
		reads 1
	done
	has "$T/trace" "^# tracer: $tracer"
done
