// SPDX-License-Identifier: GPL-2.0
/* Choosing what a site calls for its chain, and patching that in. */
#define pr_fmt(fmt) "poketrace: " fmt

#include "counts.h"
#include "route.h"
#include "trampoline.h"

bool poketrace_switched_on = true;

/* As many as x86 patches in one round of IPIs. */
static struct poketrace_poke batch[256];
static unsigned int batched;

void poketrace_route_flush(void)
{
	lockdep_assert_held(&ftrace_lock);
	if (batched)
		poketrace_arch_patch(batch, batched);
	batched = 0;
}

static void queue_poke(unsigned long ip, unsigned long target)
{
	batch[batched].ip = ip;
	poketrace_arch_encode_site(&batch[batched], target);
	if (++batched == ARRAY_SIZE(batch))
		poketrace_route_flush();
}

/* What the site calls now, or zero. */
unsigned long poketrace_site_target(struct poketrace_text *text, struct poketrace_site *site)
{
	switch (poketrace_site_route(site)) {
	case POKETRACE_ROUTE_TRAMPOLINE:
		return poketrace_arch_entry(&poketrace_site_chain(site)->trampoline->image,
					    text->mod);
	case POKETRACE_ROUTE_DISPATCHER:
		return poketrace_arch_dispatcher(poketrace_site_ip(text, site), text->mod);
	case POKETRACE_ROUTE_DIRECT:
		return poketrace_site_chain(site)->members[0]->direct;
	default:
		return 0;
	}
}

static bool holds(struct poketrace_text *text, struct poketrace_site *site, unsigned long target)
{
	struct poketrace_poke expected = { .ip = poketrace_site_ip(text, site) };
	const void *found = (const void *)expected.ip;

	poketrace_arch_encode_site(&expected, target);
	if (likely(!memcmp(found, expected.insn, MCOUNT_INSN_SIZE)))
		return true;

	pr_err("site at %pS set aside: expected %*ph, found %*ph\n", found,
	       MCOUNT_INSN_SIZE, expected.insn, MCOUNT_INSN_SIZE, found);
	/* It keeps its chain, and so its trampoline, which it may still reach. */
	WRITE_ONCE(site->state, site->state | POKETRACE_SITE_ASIDE);
	if (poketrace_site_route(site) == POKETRACE_ROUTE_TRAMPOLINE)
		poketrace_site_chain(site)->trampoline->pinned = true;
	return false;
}

/* False if the site is, or now gets, set aside. */
bool poketrace_site_check(struct poketrace_text *text, struct poketrace_site *site)
{
	return !(site->state & POKETRACE_SITE_ASIDE) &&
	       holds(text, site, poketrace_site_target(text, site));
}

static void assign(struct poketrace_site *site, struct poketrace_chain *chain,
		   enum poketrace_route route)
{
	u32 state = site->state & ~(POKETRACE_SITE_CHAIN | POKETRACE_SITE_ROUTE);
	struct poketrace_chain *old = poketrace_site_chain(site);

	if (old) {
		old->nr_sites--;
		if (poketrace_site_route(site) == POKETRACE_ROUTE_TRAMPOLINE)
			old->trampoline->nr_sites--;
		poketrace_chain_touch(old);
	}
	if (chain) {
		chain->nr_sites++;
		state |= FIELD_PREP(POKETRACE_SITE_CHAIN, chain->id);
	}
	if (route == POKETRACE_ROUTE_TRAMPOLINE)
		chain->trampoline->nr_sites++;
	if (route == POKETRACE_ROUTE_DISPATCHER)
		poketrace_dispatcher_in_use();
	if (route != POKETRACE_ROUTE_NONE) {
		state |= POKETRACE_SITE_TOUCHED;
		if (chain->flags & (FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_DIRECT))
			state |= POKETRACE_SITE_MODIFIED;
	}
	/* Pairs with poketrace_site_chain(): the dispatcher sees a whole chain. */
	smp_store_release(&site->state, state | FIELD_PREP(POKETRACE_SITE_ROUTE, route));
}

static void move(struct poketrace_text *text, struct poketrace_site *site,
		 struct poketrace_chain *chain, enum poketrace_route route, unsigned long target)
{
	unsigned long old_target = poketrace_site_target(text, site);

	if (target != old_target && !holds(text, site, old_target))
		return;
	assign(site, chain, route);
	if (target != old_target)
		queue_poke(poketrace_site_ip(text, site), target);
}

static void dispatch(struct poketrace_text *text, struct poketrace_site *site,
		     struct poketrace_chain *chain)
{
	if (!chain || !poketrace_switched_on)
		move(text, site, chain, POKETRACE_ROUTE_NONE, 0);
	else
		move(text, site, chain, POKETRACE_ROUTE_DISPATCHER,
		     poketrace_arch_dispatcher(poketrace_site_ip(text, site), text->mod));
}

/* Needs no memory, and leaves the site on its chain. */
void poketrace_route_to_dispatcher(struct poketrace_text *text, struct poketrace_site *site)
{
	dispatch(text, site, poketrace_site_chain(site));
}

static unsigned long sole_direct_target(const struct poketrace_chain *chain)
{
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
	if (chain->nr == 1 && chain->flags & FTRACE_OPS_FL_DIRECT)
		return chain->members[0]->callee.ops->direct_call;
#endif
	return 0;
}

static unsigned long trampoline_entry(struct poketrace_chain *chain, struct module *mod)
{
	if (!chain->trampoline && !chain->unbuildable) {
		chain->trampoline = poketrace_trampoline_create(chain->members, chain->nr);
		chain->unbuildable = !chain->trampoline;
		poketrace_chain_touch(chain);
	}
	return chain->trampoline ? poketrace_arch_entry(&chain->trampoline->image, mod) : 0;
}

/*
 * Gives the site @chain by the fastest route there is; the patch is made by the
 * next flush. Returns false if only a shortage forced it onto the dispatcher.
 */
bool poketrace_route(struct poketrace_text *text, struct poketrace_site *site,
		     struct poketrace_chain *chain)
{
	unsigned long ip = poketrace_site_ip(text, site);
	unsigned long target;

	if (!chain || !poketrace_switched_on || chain->nr > POKETRACE_MAX_CALLS) {
		dispatch(text, site, chain);
		return true;
	}

	target = sole_direct_target(chain);
	if (target && poketrace_arch_reaches(ip, target)) {
		move(text, site, chain, POKETRACE_ROUTE_DIRECT, target);
		return true;
	}

	target = trampoline_entry(chain, text->mod);
	if (target && poketrace_arch_reaches(ip, target))
		move(text, site, chain, POKETRACE_ROUTE_TRAMPOLINE, target);
	else
		dispatch(text, site, chain);
	return target;
}

/* For text that is going away, and that it is too late to patch. */
void poketrace_site_abandon(struct poketrace_site *site)
{
	assign(site, NULL, POKETRACE_ROUTE_NONE);
}
