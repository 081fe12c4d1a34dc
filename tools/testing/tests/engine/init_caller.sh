# SPDX-License-Identifier: GPL-2.0
# A module's init function keeps its name where it is only the caller of a traced function.
load pt_target
echo :mod:pt_late >"$T/set_ftrace_filter"
echo pt_late_init:mod:pt_late >"$T/set_ftrace_notrace"
echo function >"$T/current_tracer"
echo 1 >"$T/options/func_stack_trace"
load pt_late
echo 0 >"$T/options/func_stack_trace"
lacks "$T/trace" ' pt_late_init <-'
is "as a caller" "$(count "$T/trace" 'pt_late_work <-pt_late_init')" 3
is "in stack traces" "$(count "$T/trace" '=> pt_late_init')" 4
