# SPDX-License-Identifier: GPL-2.0
# An ops that cannot fire gets an error, and a site that another patcher gives back works again.
load_ops
load pt_damage
echo 'p:first pt_target_b' >"$T/kprobe_events"
echo 'p:second pt_target_c' >>"$T/kprobe_events"
echo 1 >"$T/events/kprobes/first/enable"
other_patcher site pt_target_c
ops "new 0" "filter 0 pt_target_c" "new 1" "filter 1 pt_target_?" "register 1"
refused EIO "$OPS" "register 0"
refused EIO "$T/events/kprobes/second/enable" 1
ops "new 2" "filter 2 pt_target_b" "register 2"
refused EIO "$OPS" "only 2 pt_target_c"
ops "free 2"

other_patcher restore pt_target_c
echo 1 >"$T/events/kprobes/second/enable"
calls c 3
is "the kprobe, and an ops from before" "$(count "$T/trace" ' second:') $(hits 1)" "3 3"
is "set aside" "$(state sites_set_aside)" 0
echo 0 >"$T/events/kprobes/enable"

# This time it comes back with a call to a trampoline whose ops has left.
other_patcher site pt_target_c
ops "free 1"
other_patcher restore pt_target_c
load pt_livepatch
await grep -qx 0 /sys/kernel/livepatch/pt_livepatch/transition
calls c 1
is "a live patch" "$(cat /sys/module/pt_target/parameters/gain)" 42
echo 0 >/sys/kernel/livepatch/pt_livepatch/enabled
await rmmod pt_livepatch 2>/dev/null
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
