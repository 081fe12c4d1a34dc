// SPDX-License-Identifier: GPL-2.0
/* The slow route: looks a site's chain up and calls its members. */
#include <linux/kprobes.h>

#include "chain.h"
#include "counts.h"

static __always_inline struct poketrace_chain *chain_at(unsigned long ip)
{
	struct poketrace_text *text;
	struct poketrace_site *site;

	guard(preempt_notrace)();
	site = poketrace_site_at(ip, &text);
	return site ? poketrace_site_chain(site) : NULL;
}

/* @fregs holds all registers. Callbacks run in the same context as in a trampoline. */
void poketrace_dispatch(unsigned long ip, unsigned long parent_ip, struct ftrace_regs *fregs)
{
	struct poketrace_counts __percpu *counts;
	struct poketrace_chain *chain;

	counts = &poketrace_dispatcher_counts[READ_ONCE(poketrace_dispatcher_epoch)];
	poketrace_arch_count(&counts->entries);
	/* The IPI in poketrace_counts_meet() makes this and the next a full barrier. */
	barrier();

	chain = chain_at(ip);
	for (unsigned int i = 0; chain && i < chain->nr; i++) {
		const struct poketrace_callee *callee = &chain->members[i]->callee;

		callee->funcs[READ_ONCE(callee->state)](ip, parent_ip, callee->ops, fregs);
	}

	barrier();
	poketrace_arch_count(&counts->exits);
}
NOKPROBE_SYMBOL(poketrace_dispatch);

/* The linker script wants the name. Nothing here walks a list of all ops. */
void arch_ftrace_ops_list_func(unsigned long ip, unsigned long parent_ip,
			       struct ftrace_ops *op, struct ftrace_regs *fregs)
{
	poketrace_dispatch(ip, parent_ip, fregs);
}
NOKPROBE_SYMBOL(arch_ftrace_ops_list_func);
