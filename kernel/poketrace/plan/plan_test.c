// SPDX-License-Identifier: GPL-2.0
/* Drives the planner with seeded random operations, and compares it with a simple model. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "plan.h"

#define NR_SLOTS	12
#define NR_SITES	24
#define NR_STEPS	1500

struct world {
	struct kunit *test;
	struct rnd_state random;
	struct ftrace_ops ops[NR_SLOTS];
	struct poketrace_client *clients[NR_SLOTS];
	/* The model: for each site, a bit for each slot whose client is on it. */
	unsigned long model[NR_SITES];
	/* When each slot's client came. */
	unsigned int arrivals[NR_SLOTS];
	unsigned int clock;
	struct poketrace_chain *chains[NR_SITES];
	unsigned int refusals;
};

static u32 pick(struct world *world, u32 below)
{
	return prandom_u32_state(&world->random) % below;
}

static bool model_conflicts(struct world *world, unsigned long members)
{
	unsigned int ipmodify = 0, direct = 0, slot;

	for_each_set_bit(slot, &members, NR_SLOTS) {
		ipmodify += !!(world->ops[slot].flags & FTRACE_OPS_FL_IPMODIFY);
		direct += !!(world->ops[slot].flags & FTRACE_OPS_FL_DIRECT);
	}
	return ipmodify > 1 || direct > 1;
}

static void move_site(struct world *world, unsigned int site, struct poketrace_chain *chain)
{
	if (world->chains[site]) {
		world->chains[site]->nr_sites--;
		poketrace_chain_queue_sweep(world->chains[site]);
	}
	if (chain)
		chain->nr_sites++;
	world->chains[site] = chain;
}

/* The clients in @slots each get new sites; those in @closed have left. */
static void replan(struct world *world, unsigned long slots, unsigned long closed)
{
	unsigned long wanted = 0;
	struct poketrace_plan plan;
	unsigned int slot;

	poketrace_plan_begin(&plan);
	for_each_set_bit(slot, &slots, NR_SLOTS)
		poketrace_plan_include(&plan, world->clients[slot]);

	for (unsigned int site = 0; site < NR_SITES; site++) {
		struct poketrace_chain *next;
		unsigned long members;

		/* Mostly repeat the last site's input, to exercise the planner's cached result. */
		if (!pick(world, 3))
			wanted = pick(world, BIT(NR_SLOTS)) & slots;
		for_each_set_bit(slot, &slots, NR_SLOTS)
			poketrace_plan_want(&plan, world->clients[slot], wanted & BIT(slot));

		members = (world->model[site] & ~slots & ~closed) | wanted;
		next = poketrace_plan_next(&plan, world->chains[site]);
		KUNIT_EXPECT_EQ(world->test, PTR_ERR_OR_ZERO(next),
				model_conflicts(world, members) ? -EBUSY : 0);
		if (IS_ERR(next)) {
			world->refusals++;
			continue;
		}
		move_site(world, site, next);
		world->model[site] = members;
	}
	poketrace_plan_end(&plan);
	poketrace_chains_sweep();
}

/* The promised order: the newest first, but a direct ops last. */
static bool runs_before(struct world *world, unsigned int slot, unsigned int other)
{
	if (world->ops[slot].flags & FTRACE_OPS_FL_DIRECT)
		return false;
	return world->ops[other].flags & FTRACE_OPS_FL_DIRECT ||
	       world->arrivals[slot] > world->arrivals[other];
}

static void expect_model(struct world *world, unsigned int site)
{
	const struct poketrace_chain *chain = world->chains[site];
	unsigned long members = 0;
	unsigned int previous = 0;

	for (unsigned int i = 0; chain && i < chain->nr; i++) {
		unsigned int slot = chain->members[i]->callee.ops - world->ops;

		if (i && !runs_before(world, previous, slot))
			KUNIT_FAIL(world->test, "site %u: out of order", site);
		members |= BIT(slot);
		previous = slot;
	}
	KUNIT_EXPECT_EQ(world->test, members, world->model[site]);

	for (unsigned int other = 0; other < site; other++) {
		if ((world->chains[other] == chain) != (world->model[other] == members))
			KUNIT_FAIL(world->test, "sites %u and %u: not interned", other, site);
	}
}

static void add_client(struct world *world, unsigned int slot)
{
	static const unsigned long flags[] = {
		0, 0, 0, FTRACE_OPS_FL_SAVE_REGS, FTRACE_OPS_FL_IPMODIFY, FTRACE_OPS_FL_DIRECT
	};

	world->ops[slot].flags = flags[pick(world, ARRAY_SIZE(flags))];
	world->arrivals[slot] = ++world->clock;
	world->clients[slot] = poketrace_client_create(&world->ops[slot]);
	KUNIT_EXPECT_NOT_NULL(world->test, world->clients[slot]);
}

static void close_client(struct world *world, unsigned int slot)
{
	world->clients[slot]->callee.state = POKETRACE_CALL_CLOSED;
	replan(world, 0, BIT(slot));
	poketrace_client_put(world->clients[slot]);
	world->clients[slot] = NULL;
}

static void step(struct world *world)
{
	unsigned int slot = pick(world, NR_SLOTS), other = pick(world, NR_SLOTS);

	if (!world->clients[slot])
		add_client(world, slot);
	else if (!pick(world, 4))
		close_client(world, slot);
	else
		replan(world, BIT(slot) | (world->clients[other] ? BIT(other) : 0), 0);

	for (unsigned int site = 0; site < NR_SITES; site++)
		expect_model(world, site);
}

static void planner_follows_model(struct kunit *test)
{
	struct world *world = kunit_kzalloc(test, sizeof(*world), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, world);
	world->test = test;
	prandom_seed_state(&world->random, *(const u64 *)test->param_value);

	guard(mutex)(&ftrace_lock);
	if (poketrace_plan_reserve(NR_SLOTS)) {
		KUNIT_FAIL(test, "no memory");
		return;
	}
	for (unsigned int i = 0; i < NR_STEPS && test->status != KUNIT_FAILURE; i++)
		step(world);
	KUNIT_EXPECT_GT(test, world->refusals, 0);

	for (unsigned int slot = 0; slot < NR_SLOTS; slot++) {
		if (world->clients[slot])
			close_client(world, slot);
	}
	for (unsigned int site = 0; site < NR_SITES; site++)
		KUNIT_EXPECT_NULL(test, world->chains[site]);
}

static const u64 seeds[] = { 1, 2, 612 };

static void describe_seed(const u64 *seed, char *description)
{
	snprintf(description, KUNIT_PARAM_DESC_SIZE, "seed %llu", *seed);
}

KUNIT_ARRAY_PARAM(seed, seeds, describe_seed);

static struct kunit_case planner_cases[] = {
	KUNIT_CASE_PARAM(planner_follows_model, seed_gen_params),
	{}
};

static struct kunit_suite planner_suite = {
	.name = "poketrace_planner",
	.test_cases = planner_cases,
};

kunit_test_suite(planner_suite);
