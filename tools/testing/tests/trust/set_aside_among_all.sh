# SPDX-License-Identifier: GPL-2.0
# A change of every function checks each site, and not only the first of those that are alike.
load_ops
load pt_damage

other_patcher site pt_target_b
ops "new 0" "register 0"
is "attached" "$(state sites_set_aside) $(state sites_on_trampolines)" "1 $(($(state sites) - 1))"
has "$T/poketrace_state" "^trampoline: .* sites=$(($(state sites) - 1)) "
other_patcher restore pt_target_b
ops "unregister 0" "register 0"
is "given back" "$(state sites_set_aside) $(state sites_on_trampolines)" "0 $(state sites)"

# It may still lead to the trampoline, which therefore stays.
other_patcher site pt_target_b
ops "free 0"
await state_is pending_frees 0
is "detached" "$(state sites_set_aside) $(state sites_on_trampolines) $(state trampolines)" "1 1 1"
has "$T/poketrace_state" '^trampoline: .* sites=1 '
rmmod pt_ops pt_target
is "gone with the module" "$(state sites_set_aside) $(state trampolines)" "0 0"
