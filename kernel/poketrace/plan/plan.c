// SPDX-License-Identifier: GPL-2.0
/* The planner, which works out a site's next chain from its present one. */
#include <linux/slab.h>

#include "plan.h"

/* A site has at most one client with each of these. */
#define EXCLUSIVE_FLAGS	(FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_DIRECT)

/*
 * The next chain's members are collected here. There is always room for every registered client, so
 * planning needs memory only if the chain is a new one.
 */
static struct poketrace_client **members;
static unsigned int room;

int poketrace_plan_reserve(unsigned int nr_clients)
{
	struct poketrace_client **larger;

	lockdep_assert_held(&ftrace_lock);
	if (nr_clients <= room)
		return 0;
	nr_clients = max(2 * nr_clients, 64U);
	larger = kvmalloc_array(nr_clients, sizeof(*larger), GFP_KERNEL);
	if (!larger)
		return -ENOMEM;
	kvfree(members);
	members = larger;
	room = nr_clients;
	return 0;
}

void poketrace_plan_begin(struct poketrace_plan *plan)
{
	lockdep_assert_held(&ftrace_lock);
	INIT_LIST_HEAD(&plan->clients);
	plan->remembers = false;
}

static bool is_planned(const struct poketrace_client *client)
{
	return !list_empty(&client->plan_link);
}

/* Adds @client to the plan. This is quickest if the clients are added in calling order. */
void poketrace_plan_include(struct poketrace_plan *plan, struct poketrace_client *client)
{
	struct poketrace_client *earlier;

	if (is_planned(client))
		return;
	list_for_each_entry_reverse(earlier, &plan->clients, plan_link) {
		if (poketrace_runs_before(&earlier->rank, &client->rank))
			break;
	}
	list_add(&client->plan_link, &earlier->plan_link);
	plan->remembers = false;
}

/*
 * Appends to members[], which has @nr so far, the clients of @from that the plan leaves alone. It
 * starts at *@pos, and stops at the first one that does not run before @next, if that is given.
 * Returns the new length.
 */
static __always_inline unsigned int keep_members(const struct poketrace_chain *from,
						 unsigned int *pos,
						 const struct poketrace_client *next,
						 unsigned int nr)
{
	for (; from && *pos < from->nr; ++*pos) {
		struct poketrace_client *member = from->members[*pos];

		if (next && !poketrace_runs_before(&member->rank, &next->rank))
			break;
		if (!is_planned(member) && !poketrace_client_is_closed(member))
			members[nr++] = member;
	}
	return nr;
}

static struct poketrace_chain *work_out(struct poketrace_plan *plan, struct poketrace_chain *from)
{
	struct poketrace_client *client;
	unsigned int pos = 0, nr = 0;
	unsigned long taken = 0;

	list_for_each_entry(client, &plan->clients, plan_link) {
		nr = keep_members(from, &pos, client, nr);
		if (client->wanted)
			members[nr++] = client;
	}
	nr = keep_members(from, &pos, NULL, nr);

	for (unsigned int i = 0; i < nr; i++) {
		if (members[i]->flags & taken)
			return ERR_PTR(-EBUSY);
		taken |= members[i]->flags & EXCLUSIVE_FLAGS;
	}
	return poketrace_chain_intern(members, nr);
}

/*
 * Returns the chain that follows @from, which is NULL if no client is left. The errors are
 * ERR_PTR(-EBUSY), for two IPMODIFY or two direct clients, and ERR_PTR(-ENOMEM).
 */
struct poketrace_chain *poketrace_plan_next(struct poketrace_plan *plan,
					    struct poketrace_chain *from)
{
	if (!plan->remembers || plan->last_from != from) {
		plan->last_from = from;
		plan->last_to = work_out(plan, from);
		plan->remembers = true;
	}
	return plan->last_to;
}

void poketrace_plan_end(struct poketrace_plan *plan)
{
	while (!list_empty(&plan->clients))
		list_del_init(plan->clients.next);
}
