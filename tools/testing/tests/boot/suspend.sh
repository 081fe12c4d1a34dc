# SPDX-License-Identifier: GPL-2.0
# Tracers, recorders and probes stay attached through a suspend to RAM, and count exactly after it.
# arch: x86
# needs: SUSPEND RTC_DRV_CMOS POKETRACE_FLIGHT
# boot: root_in=memory
# seconds: 1200
# variants:
# full: rt debian
TRACERS='function function_graph function_flight function_graph_flight'

# The firmware starts the CPU again in real mode, and Linux restores it step by step.
sleep_and_wake() {
	before=$(cat /sys/power/suspend_stats/success)
	wakes=$(dmesg | count - 'Waking up from system sleep state S3')
	echo deep >/sys/power/mem_sleep
	echo 0 >/sys/class/rtc/rtc0/wakealarm
	# The alarm goes by the host's clock, and must not ring before a slow guest is asleep.
	echo +30 >/sys/class/rtc/rtc0/wakealarm
	echo mem >/sys/power/state
	is "suspends" "$(cat /sys/power/suspend_stats/success)" $((before + 1))
	is "wake-ups from S3" "$(dmesg | count - 'Waking up from system sleep state S3')" $((wakes + 1))
}

# Five calls on each CPU. The second CPU has been offline meanwhile.
counts_exactly() {
	for cpu in 1 2; do
		taskset $cpu sh -c 'echo a 5 >/sys/module/pt_target/parameters/call'
	done
	is "the ops" "$(hits 0)" 10
	for event in entry exit fentry fexit; do
		is $event "$(count "$T/trace" " $event: ")" 10
	done
	: >"$T/trace"
}

load_ops
ops "new 0" "filter 0 pt_target_a" "register 0"
printf '%s\n' 'p:k/entry pt_target_a' 'r:k/exit pt_target_a' 'f:f/fentry pt_target_a' \
	'f:f/fexit pt_target_a%return' >"$T/dynamic_events"
echo 1 | tee "$T/events/k/enable" >"$T/events/f/enable"

# All four at once. acpi_suspend_enter is entered before the sleep, and returns after it.
for tracer in $TRACERS; do
	mkdir "$T/instances/$tracer"
	echo pt_target_a acpi_suspend_enter >"$T/instances/$tracer/set_ftrace_filter"
	echo "$tracer" >"$T/instances/$tracer/current_tracer"
done
sleep_and_wake
counts_exactly
for tracer in $TRACERS; do
	trace=$T/instances/$tracer/trace
	is "calls in $tracer" "$(count "$trace" ': pt_target_a.* <-|\| +pt_target_a.*\(')" 10
	is "sleeps in $tracer" "$(count "$trace" ': acpi_suspend_enter <-|\| +acpi_suspend_enter\(')" 1
	rmdir "$T/instances/$tracer"
done

# Each alone on every function, which includes those that run while the CPU is half restored.
for tracer in $TRACERS; do
	instance=$T/instances/$tracer
	mkdir "$instance"
	echo "$tracer" >"$instance/current_tracer"
	sleep_and_wake
	echo pt_target_a >"$instance/set_ftrace_filter"
	: >"$instance/trace"
	counts_exactly
	is "calls in $tracer, after it traced everything" \
		"$(count "$instance/trace" ': pt_target_a.* <-|\| +pt_target_a.*\(')" 10
	rmdir "$instance"
done
ops "free 0"
