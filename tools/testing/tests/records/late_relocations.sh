# SPDX-License-Identifier: GPL-2.0
# A module comes that a live patch is waiting for, and the patch's text is linked to it.
# needs: LIVEPATCH
# full: lockdep
load_late_patch
come_and_go() {
	load pt_target
	calls c 1
	is "the patched function's gain" "$(cat /sys/module/pt_target/parameters/gain)" 42
	rmmod pt_target
}
recorded -e dummy -a insmod /opt/modules/pt_target.ko
has changes ' module +[^ ]+ \[pt_late_patch\] .* -> '
rmmod pt_target
replayed come_and_go
unload_late_patch
