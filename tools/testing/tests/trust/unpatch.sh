# SPDX-License-Identifier: GPL-2.0
# Removing a live patch waits for Tasks RCU once for each of its two objects.
# needs: LIVEPATCH
patch=/sys/kernel/livepatch/pt_livepatch
load pt_target
load pt_livepatch
await grep -qx 0 $patch/transition

echo synchronize_rcu_tasks >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
echo 1 >"$T/options/func_stack_trace"
echo 0 >$patch/enabled
await test ! -e $patch
is "waits" "$(awk '/<stack trace>/ { seen = 0 } /klp_unpatch_object/ && !seen++ { n++ }
	END { print n + 0 }' "$T/trace")" 2
lacks "$T/trace" '=> unregister_ftrace_function'
await rmmod pt_livepatch
