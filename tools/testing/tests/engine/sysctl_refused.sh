# SPDX-License-Identifier: GPL-2.0
# kernel.ftrace_enabled=0 is refused, and tracing goes on.
# linux: 7.3
switch=/proc/sys/kernel/ftrace_enabled
refused EOPNOTSUPP $switch 0
load_ops
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1 permanent" "filter 1 pt_target_a" "register 1"
refused EOPNOTSUPP $switch 0
echo 1 >$switch
calls a 2
is "the switch and the calls" "$(cat $switch) $(hits 0) $(hits 1)" "1 2 2"
