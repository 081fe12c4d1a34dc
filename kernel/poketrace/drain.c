// SPDX-License-Identifier: GPL-2.0
/*
 * Detach without a Tasks RCU wait. tools/testing/model/detach.pml is a model of it.
 *
 * By now the client is closed: the dispatcher passes it by, and its call in every
 * trampoline goes to a stub. A task that has yet to count its entry will not reach
 * the callback; one that has counted it is waited for here. No trampoline reads the
 * ops itself.
 */
#include <linux/delay.h>
#include <linux/panic.h>
#include <linux/smp.h>

#include "counts.h"
#include "drain.h"
#include "peek.h"
#include "trampoline.h"

#define FIRST_NAP_US	20
#define LONGEST_NAP_US	(10 * USEC_PER_MSEC)
#define OOPS_PATIENCE	(5 * HZ)

typedef unsigned long (*sum_t)(struct poketrace_counts __percpu *counts);

/* A pinned trampoline is still being called, so its counts need never meet. */
static unsigned long sum_all(struct poketrace_client *client, sum_t sum)
{
	unsigned long total = sum(client->dispatched);
	struct poketrace_call *call;

	list_for_each_entry(call, &client->calls, link) {
		if (!poketrace_call_trampoline(call)->pins)
			total += sum(call->image->counts);
	}
	return total;
}

static bool is_pinned(struct poketrace_client *client)
{
	struct poketrace_call *call;

	list_for_each_entry(call, &client->calls, link) {
		if (poketrace_call_trampoline(call)->pins)
			return true;
	}
	return false;
}

/* True if every call that entered before now has left. */
static bool counts_meet(struct poketrace_client *client)
{
	unsigned long exits = sum_all(client, poketrace_sum_exits);

	if (exits != sum_all(client, poketrace_sum_entries))
		return false;
	/*
	 * The call path has no barrier; this IPI stands in for it on every CPU.
	 * Whoever's exit is in the sum has its entry, and all that its callback
	 * did, visible afterwards. Whoever's entry is still not visible starts
	 * late enough to see what the caller changed.
	 */
	kick_all_cpus_sync();
	/* Orders the sum below after the IPI handlers, which it pairs with. */
	smp_mb();
	return exits == sum_all(client, poketrace_sum_entries);
}

/*
 * A callback may sleep for as long as it likes. Only an oops can kill a task inside
 * one, and then the counts never meet: give up, and return false.
 */
static bool wait_for_counts(struct poketrace_client *client)
{
	unsigned long deadline = jiffies + OOPS_PATIENCE;
	unsigned long nap = FIRST_NAP_US;

	/* A peek that found the client open has counted its entry after this. */
	poketrace_wait_for_peeks();
	for (;;) {
		scoped_guard(mutex, &ftrace_lock) {
			client->needs_grace |= is_pinned(client);
			if (counts_meet(client))
				return true;
		}
		if (test_taint(TAINT_DIE) && time_after(jiffies, deadline))
			return false;
		usleep_range(nap, 2 * nap);
		nap = min_t(unsigned long, 2 * nap, LONGEST_NAP_US);
	}
}

/* Returns when the owner of a closed client may free its ops and its code. */
void poketrace_drain(struct poketrace_client *client)
{
	lockdep_assert_not_held(&ftrace_lock);
	if (client->flags & FTRACE_OPS_FL_DYNAMIC && !wait_for_counts(client)) {
		/* The task may be alive after all, and count its exit. */
		client->counts_in_use = true;
		client->needs_grace = true;
	}
	/* For what runs after the exit count: a redirected call, or a direct trampoline. */
	if (client->needs_grace)
		poketrace_wait_and_reclaim();
}
