# SPDX-License-Identifier: GPL-2.0
# The workers can patch on a CPU that is online, but has not finished coming up.
# needs: CPU_HOTPLUG_STATE_CONTROL
# boot: test=cpu_coming_up
# full: debug
cpu=/sys/devices/system/cpu/cpu1
workers=/sys/devices/virtual/workqueue/cpumask
# The last fixed step. Those that drivers and architectures add for themselves come later.
state=$(sed -n 's|^ *\([0-9]*\): RCU/tree:online$|\1|p' /sys/devices/system/cpu/hotplug/states)

load_ops
echo 0 >$cpu/online
echo "$state" >$cpu/hotplug/target
is "the CPU's state" "$(cat $cpu/hotplug/state)" "$state"
echo 2 >$workers
echo 1 >"$T/events/workqueue/workqueue_execute_end/enable"

# One worker fills a freed trampoline with traps. Another builds one, and patches its site.
ops "new 0" "filter 0 pt_target_a" "register 0" "unregister 0"
await state_is pending_frees 0
echo 0 >/sys/module/poketrace/parameters/max_text_kb
ops "register 0"
echo 16384 >/sys/module/poketrace/parameters/max_text_kb
for worker in free_code_worker repair_worker; do
	await grep -q "\[001\].* function $worker\$" "$T/trace"
done
calls a 3
is "calls through the new trampoline" "$(hits 0) $(state sites_on_trampolines)" "3 1"

echo 3 >$workers
echo 1 >$cpu/online
