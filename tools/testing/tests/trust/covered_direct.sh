# SPDX-License-Identifier: GPL-2.0
# A direct call that another patcher covers is taken off its target, or the caller is told.
# arch: x86
direct=/sys/module/pt_direct/parameters
counted() {
	calls a 1
	cat $direct/first $direct/second | xargs
}

load_ops
load pt_direct
load pt_damage
echo single >$direct/command
other_patcher breakpoint pt_target_a
echo detach >$direct/command
other_patcher restore pt_target_a
is "unregistered under a breakpoint" "$(counted)" "0 0"

echo single >$direct/command
other_patcher breakpoint pt_target_a
echo modify >$direct/command
other_patcher restore pt_target_a
is "modified under a breakpoint" "$(counted)" "0 1"
echo detach >$direct/command

echo single >$direct/command
other_patcher breakpoint pt_target_a
ops "new 1" "filter 1 pt_target_a"
refused EIO "$OPS" "register 1"
echo modify >$direct/command
echo widen >$direct/command
echo detach >$direct/command
is "a site that joined after the modify" "$(state sites_set_aside) $(state sites_direct)" "1 0"
other_patcher restore pt_target_a

echo single >$direct/command
other_patcher site pt_target_a
refused EIO $direct/command modify
refused EIO $direct/command detach
is "ops" "$(state ops)" 0
other_patcher restore pt_target_a
is "the call that the error warned of" "$(counted)" "1 1"
ops "new 0" "filter 0 pt_target_b" "register 0"
is "after the next change" "$(counted) $(state sites_set_aside)" "1 1 0"
