# SPDX-License-Identifier: GPL-2.0
# After ftrace_kill(), nothing new is accepted, and what is registered can still leave.
# With out-of-line stubs the linker drops that function, since nothing here calls it.
# needs: !PPC_FTRACE_OUT_OF_LINE
# boot: test=killed
load_ops
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1" "filter 1 pt_target_b"
ops "call 0 $(symbol ftrace_kill)"

refused ENODEV "$OPS" "register 1"
refused ENODEV "$OPS" "filter 0 pt_target_b"
refused ENODEV "$T/set_ftrace_filter" read_zero
refused ENODEV /proc/sys/kernel/ftrace_enabled 1
head -n 1 "$T/available_filter_functions" 2>&1 | has - 'No such device'
calls a 2
is "a registered ops" "$(hits 0)" 2
ops "unregister 0"
calls a 2
is "after it has left" "$(hits 0)" 0
