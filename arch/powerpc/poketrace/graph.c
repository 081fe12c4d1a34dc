// SPDX-License-Identifier: GPL-2.0
/* The graph tracer's callback: it diverts the traced function's return. */
#include <linux/ftrace.h>
#include <linux/trace_recursion.h>
#include <asm/code-patching.h>

void ftrace_graph_func(unsigned long ip, unsigned long parent_ip,
		       struct ftrace_ops *op, struct ftrace_regs *fregs)
{
	struct pt_regs *regs = &arch_ftrace_regs(fregs)->regs;
	bool paused = ftrace_graph_is_dead() || atomic_read(&current->tracing_graph_pause);
	int recursion = paused ? -1 : ftrace_test_recursion_trylock(ip, parent_ip);

	if (recursion < 0)
		return;
	/*
	 * Not @parent_ip: a return probe earlier in the chain has diverted the
	 * link too. Unwinders know a diverted return by the caller's frame.
	 */
	if (!function_graph_enter(regs->link, ip, 0, (unsigned long *)regs->gpr[1]))
		regs->link = (unsigned long)return_to_handler;
	ftrace_test_recursion_unlock(recursion);
}
