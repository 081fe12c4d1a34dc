# SPDX-License-Identifier: GPL-2.0
# The kernel's own samples of direct calls, alone and beside the function tracer.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
is_traced() {
	# A workqueue is woken by wake_up_process().
	echo s >/proc/sysrq-trigger
	grep -q "$1" "$T/trace"
}

echo wake_up_process >"$T/set_ftrace_filter"
for tracer in nop function; do
	echo $tracer >"$T/current_tracer"
	load ftrace-direct
	await is_traced 'waking up kworker'
	rmmod ftrace-direct
	load ftrace-direct-multi
	await is_traced 'my_direct_func: ip [0-9a-f]'
	rmmod ftrace-direct-multi
done
has "$T/trace" 'wake_up_process <-'
