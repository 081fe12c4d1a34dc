# SPDX-License-Identifier: GPL-2.0
# A stack trace from a callback is whole through a trampoline, a chain and the dispatcher.
# full: plain othergcc
check() {
	calls outer 1
	has /sys/module/pt_ops/parameters/stack \
		"$1.* pt_target_b .*pt_target_outer .*pt_target_call .*param_attr_store"
}

load_ops
ops "new 0 stack" "filter 0 pt_target_b" "register 0"
check 'pt_count .*ftrace_trampoline'
ops "new 1 regs" "filter 1 pt_target_b" "register 1"
check 'pt_count .*ftrace_trampoline'

limit=/sys/module/poketrace/parameters/max_text_kb
echo 0 >$limit
ops "unregister 1"
check poketrace_dispatch
echo 16384 >$limit

# The tracer skips a fixed number of frames, with or without a PID filter.
echo read_zero >"$T/set_ftrace_filter"
echo 1 >"$T/options/function-fork"
echo function >"$T/current_tracer"
echo 1 >"$T/options/func_stack_trace"
reads 1
echo $$ >"$T/set_ftrace_pid"
reads 1
echo 0 >"$T/options/function-fork"
echo 0 >"$T/options/func_stack_trace"
echo read_zero:stacktrace >>"$T/set_ftrace_filter"
: >"$T/set_ftrace_pid"
reads 1
echo '!read_zero:stacktrace' >>"$T/set_ftrace_filter"
parent=$(sed -n 's/.* read_zero <-//p' "$T/trace" | head -n 1)
is "stacks with the caller" "$(count "$T/trace" "=> $parent\$")" 3
lacks "$T/trace" '=> (function_stack_trace_call|ftrace_pid_func|call_probe)'
