# SPDX-License-Identifier: GPL-2.0
# A live patch redirects calls, with stack arguments, beside a tracer.
# needs: LIVEPATCH
# full: plain debug othergcc
patch=/sys/kernel/livepatch/pt_livepatch
gain() {
	calls "$1" 1
	cat /sys/module/pt_target/parameters/gain
}

patched() {
	ops "new 0" "filter 0 pt_target_c" "register 0"
	load pt_livepatch
	await grep -qx 0 $patch/transition
	is "patched" "$(gain c) $(gain stack) $(cat /proc/version)" "42 42 patched"
	is "the tracer beside it" "$(hits 0)" 1
	has "$T/enabled_functions" '^pt_target_c .* \(2\) . I '
	echo 0 >$patch/enabled
	await test ! -e $patch
	is "unpatched" "$(gain c) $(gain stack)" "1 1"
}

load_ops
replayed patched
