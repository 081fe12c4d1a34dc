# SPDX-License-Identifier: GPL-2.0
# A site with unexpected bytes is set aside and reported, and the rest keeps working.
load_ops
load pt_damage
other_patcher site pt_target_a
ops "new 0" "filter 0 pt_target_?" "register 0"
dmesg | has - 'site at pt_target_a\+.* set aside: expected ([0-9a-f]{2} ?)+, found (90 90|00 00 6b)'
has "$T/poketrace_state" '^set_aside: pt_target_a \[pt_target\] expected=[0-9a-f]+ found=[0-9a-f]+'
calls a 1
calls b 10
is "the other sites" "$(hits 0)" 10
ops "new 1 ipmodify" "filter 1 pt_target_a"
refused EIO "$OPS" "register 1"

# This one may still lead to its trampoline, which therefore stays.
other_patcher site pt_target_b
ops "free 0"
await state_is pending_frees 0
is "kept" "$(state sites_set_aside) $(state trampolines)" "2 1"
rmmod pt_ops pt_target
is "gone with the module" "$(state sites_set_aside) $(state trampolines)" "0 0"
