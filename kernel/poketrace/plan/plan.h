/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PLAN_H
#define _POKETRACE_PLAN_H

#include "chain.h"

/*
 * A plan is the set of clients that a change may move. From a site's chain, the planner works out
 * its next one, and needs to know nothing else about the site. A client in the plan joins or leaves
 * as poketrace_plan_want() last said, closed clients leave, and all others stay.
 */
struct poketrace_plan {
	/* The clients that may move, in calling order. */
	struct list_head clients;
	/* The last result is cached, because neighbouring sites nearly always get the same one. */
	bool remembers;
	struct poketrace_chain *last_from;
	struct poketrace_chain *last_to;
};

int poketrace_plan_reserve(unsigned int nr_clients);
void poketrace_plan_begin(struct poketrace_plan *plan);
void poketrace_plan_include(struct poketrace_plan *plan, struct poketrace_client *client);
struct poketrace_chain *poketrace_plan_next(struct poketrace_plan *plan,
					    struct poketrace_chain *from);
void poketrace_plan_end(struct poketrace_plan *plan);

static inline void poketrace_plan_want(struct poketrace_plan *plan,
				       struct poketrace_client *client, bool wanted)
{
	plan->remembers &= client->wanted == wanted;
	client->wanted = wanted;
}

#endif /* _POKETRACE_PLAN_H */
