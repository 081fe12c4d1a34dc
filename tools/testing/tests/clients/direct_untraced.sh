# SPDX-License-Identifier: GPL-2.0
# While paca->ftrace_enabled is clear, a direct call is made and a callback is not, as on stock.
# arch: powerpc
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
direct=/sys/module/pt_direct/parameters
untraced() {
	echo 0 >$direct/first
	echo 49 >/sys/module/pt_real_mode/parameters/untraced
	cat /sys/module/pt_real_mode/parameters/result $direct/first | xargs
}

load_ops
load pt_direct
load pt_real_mode
for function in single vmlinux; do
	echo $function >$direct/command
	is "the result and the direct calls, for '$function'" "$(untraced)" "8 1"
	echo detach >$direct/command
done
ops "new 0" "filter 0 pt_target_a" "filter 0 int_sqrt" "register 0" "take 0"
is "a callback" "$(untraced) $(hits 0)" "8 0 0"
