# SPDX-License-Identifier: GPL-2.0
# While nothing can be freed, a loop of attach and detach stops at the cap, and misses no call.
# qemu: -smp 1
load_ops
load pt_race
await state_is pending_frees 0
stall 1000
race burst 3000
cap=2048
# A small module has fewer veneers than that.
! has_veneers || cap=128
is "pending frees" "$(state pending_frees)" $cap
ops "new 0" "filter 0 pt_target_a" "register 0"
is "past the cap" "$(state sites_on_dispatcher)" 1

end_stall
await state_is sites_on_trampolines 1
await state_is pending_frees 0
