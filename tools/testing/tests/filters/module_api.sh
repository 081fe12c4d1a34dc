# SPDX-License-Identifier: GPL-2.0
# ftrace_set_filter() and ftrace_set_notrace() take :mod:, also for a module that comes later.
# full: lockdep
load_ops
ops "new 0" "filter 0 pt_twin:mod:pt_target" "filter 0 pt_late_*:mod:pt_late" \
	"notrace 0 *_init:mod:pt_late" "register 0"
refused EINVAL "$OPS" "filter 0 pt_target_a:traceoff"
calls twin 2
calls a 1
is "a module that is there" "$(hits 0)" 2
load pt_late
is "one that comes later" "$(hits 0)" 3
