// SPDX-License-Identifier: GPL-2.0
/* The graph tracer's callback: it diverts the traced function's return. */
#include <linux/ftrace.h>
#include <linux/trace_recursion.h>

static bool can_divert(const unsigned long *parent)
{
	/* On resume, a CPU runs traced code on a physical stack, with no current task. */
	return (long)parent < 0 && !ftrace_graph_is_dead() &&
	       !atomic_read(&current->tracing_graph_pause);
}

void ftrace_graph_func(unsigned long ip, unsigned long parent_ip,
		       struct ftrace_ops *op, struct ftrace_regs *fregs)
{
	unsigned long *parent = (unsigned long *)ftrace_regs_get_stack_pointer(fregs);
	int recursion = can_divert(parent) ? ftrace_test_recursion_trylock(ip, parent_ip) : -1;

	if (recursion < 0)
		return;
	/* Not @parent_ip: a return probe earlier in the chain has diverted the slot too. */
	if (!function_graph_enter(*parent, ip, 0, parent))
		*parent = (unsigned long)return_to_handler;
	ftrace_test_recursion_unlock(recursion);
}
