/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PLAN_H
#define _POKETRACE_PLAN_H

#include "chain.h"

/*
 * The planner maps a site's chain to its next one, and knows nothing else about
 * sites. The clients of the plan join or leave as poketrace_plan_want() last
 * said, closed clients leave, and all others stay.
 */
struct poketrace_plan {
	/* In calling order. */
	struct list_head clients;
	/* Neighbouring sites nearly always get the same answer. */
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
