// SPDX-License-Identifier: GPL-2.0
/*
 * The slow route: looks a site's chain up and calls its members.
 *
 * The dispatcher takes no lock, and writers change sites and free chains meanwhile. It
 * copies all that it needs for one call out of the chain, and counts the entry, within
 * one peek. Writers wait for peeks before they free a chain or add up the counts; see
 * sync/peek.h and drain.c. It holds no chain while a callback runs, so a callback that
 * sleeps holds up only its own detach.
 *
 * After each callback it looks the chain up again, and may find another one. All chains
 * have their members in one order, so it goes on with the first member that ranks after
 * the one it has just called. An index would skip or repeat a client when others have
 * come or gone ahead of it.
 */
#include <linux/kprobes.h>

#include "../plan/chain.h"
#include "../sync/peek.h"

/*
 * The callback that the dispatcher called last. @passed is the index after its client in the chain,
 * as the chain was then.
 */
struct step {
	struct poketrace_rank rank;
	unsigned int passed;
	ftrace_func_t func;
	struct ftrace_ops *ops;
	struct poketrace_counts __percpu *counts;
};

static __always_inline unsigned int resume_at(const struct poketrace_chain *chain,
					      const struct step *step)
{
	unsigned int at = step->passed;

	if (!at || (at <= chain->nr && chain->members[at - 1]->rank.serial == step->rank.serial))
		return at;
	for (at = 0; at < chain->nr; at++) {
		if (poketrace_runs_before(&step->rank, &chain->members[at]->rank))
			break;
	}
	return at;
}

/*
 * Fills in @step with the next callback of @site and counts its entry, or returns false if there is
 * none. The caller is in a peek. With the MMU off, dynamic ops and flight recorders are skipped,
 * because they or their rings may be in vmalloc space.
 */
static __always_inline bool enter_next(const struct poketrace_site *site, struct step *step)
{
	const struct poketrace_chain *chain = poketrace_site_chain(site);

	if (!chain || !poketrace_arch_can_read(chain))
		return false;

	for (unsigned int at = resume_at(chain, step); at < chain->nr; at++) {
		const struct poketrace_client *client = chain->members[at];
		enum poketrace_call_state state = READ_ONCE(client->callee.state);

		if (state == POKETRACE_CALL_CLOSED ||
		    ((client->flags & FTRACE_OPS_FL_DYNAMIC || client->callee.own_entry) &&
		     poketrace_arch_mmu_is_off()))
			continue;
		step->rank = client->rank;
		step->passed = at + 1;
		step->func = client->callee.funcs[state];
		step->ops = client->callee.ops;
		step->counts = client->dispatched;
		/* poketrace_drain() waits for peeks before it sums, so it sees this entry. */
		if (step->counts)
			poketrace_arch_count(&step->counts->entries);
		return true;
	}
	return false;
}

/*
 * The site can be used after preemption is back on. Its table is freed only with its text, and the
 * traced function in that text is still running.
 */
static __always_inline struct poketrace_site *site_at(unsigned long ip)
{
	struct poketrace_text *text;

	guard(preempt_notrace)();
	return poketrace_site_at(ip, &text);
}

/* @fregs holds all registers. Callbacks run in the same context as in a trampoline. */
void poketrace_dispatch(unsigned long ip, unsigned long parent_ip, struct ftrace_regs *fregs)
{
	const struct poketrace_site *site = site_at(ip);
	struct step step = {};
	bool entered;

	while (site) {
		poketrace_peek_begin();
		entered = enter_next(site, &step);
		poketrace_peek_end();
		if (!entered)
			return;

		step.func(ip, parent_ip, step.ops, fregs);
		/*
		 * This needs no barrier. The IPI in poketrace_drain() makes the callback's stores
		 * visible before the owner can free what they went to.
		 */
		if (step.counts)
			poketrace_arch_count(&step.counts->exits);
	}
}
NOKPROBE_SYMBOL(poketrace_dispatch);

/* The kernel's linker script refers to this name. The engine has no list of all ops to walk. */
void arch_ftrace_ops_list_func(unsigned long ip, unsigned long parent_ip,
			       struct ftrace_ops *op, struct ftrace_regs *fregs)
{
	poketrace_dispatch(ip, parent_ip, fregs);
}
NOKPROBE_SYMBOL(arch_ftrace_ops_list_func);
