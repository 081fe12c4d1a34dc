# SPDX-License-Identifier: GPL-2.0
# kernel.ftrace_enabled unpatches everything, and excludes PERMANENT ops.
# linux: 6.12
switch=/proc/sys/kernel/ftrace_enabled
load_ops
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1 permanent" "filter 1 pt_target_a"
echo 0 >$switch
refused EBUSY "$OPS" "register 1"
ops "filter 0 pt_target_b"
calls a 2
is "switched off" "$(hits 0) $(state sites_on_trampolines) $(state trampolines)" "0 0 0"
echo 1 >$switch
calls a 2
calls b 3
is "switched on" "$(hits 0)" 5
ops "register 1"
refused EBUSY $switch 0
is "the switch" "$(cat $switch)" 1
