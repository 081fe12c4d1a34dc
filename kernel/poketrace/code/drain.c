// SPDX-License-Identifier: GPL-2.0
/*
 * Waits until no call is in the callback of a client, without waiting for Tasks RCU.
 * tools/testing/model/detach.pml is a model of this, with store buffers.
 *
 *	a traced call			detach
 *	counts its entry		closes the client, and makes every CPU see that
 *	calls the callback, if the	adds up the exits of all CPUs
 *	client is still open		sends every CPU an IPI
 *	counts its exit			adds up the entries, and starts again
 *					unless the two sums are equal
 *
 * Closing rewrites the client's call to a stub in every trampoline that has one, and
 * has the dispatcher pass the client by. No trampoline reads the ops itself. So a task
 * that was preempted before it counted its entry cannot reach the callback when it
 * resumes, and only those that have counted an entry need to be waited for.
 *
 * The exits are added up first. The other way round, a call that entered and left
 * between the two sums would add an exit but no entry, and so hide one that is inside.
 *
 * A trampoline has no barrier, because barriers would be most of its cost, and neither
 * has the dispatcher's exit count. The IPI is a barrier on each CPU instead, and without
 * it two things would break:
 *
 * - An entry could still be in a store buffer when the exit of the same call is visible.
 *   That exit would stand in for a call that is still inside, the sums would be equal,
 *   and the owner would free the ops under the callback.
 * - An exit could be visible before the callback's last stores, on a CPU that reorders
 *   stores. Those would then land in freed memory.
 *
 * On powerpc the IPI is also what counts a running call; see count.c in that back end.
 */
#include <linux/delay.h>
#include <linux/panic.h>
#include <linux/poketrace.h>

#include "../sync/counts.h"
#include "../sync/peek.h"
#include "drain.h"
#include "trampoline.h"

#define FIRST_NAP_US	20
#define LONGEST_NAP_US	(10 * USEC_PER_MSEC)
#define OOPS_PATIENCE	(5 * HZ)

enum outcome {
	ALL_LEFT,
	/* All counted calls have left, but can_count() excluded a trampoline. */
	SOME_UNCOUNTED,
	GAVE_UP,
};

typedef unsigned long (*sum_t)(struct poketrace_counts __percpu *counts);

/*
 * A site that is set aside may go on calling its trampoline, so the sums of that trampoline might
 * never be equal. Detach leaves it out, and waits for Tasks RCU instead.
 */
static bool can_count(struct poketrace_call *call)
{
	return !poketrace_call_trampoline(call)->set_aside_sites;
}

static bool can_count_all(struct poketrace_client *client)
{
	struct poketrace_call *call;

	list_for_each_entry(call, &client->calls, link) {
		if (!can_count(call))
			return false;
	}
	return true;
}

static unsigned long sum_all(struct poketrace_client *client, sum_t sum)
{
	unsigned long total = sum(client->dispatched);
	struct poketrace_call *call;

	list_for_each_entry(call, &client->calls, link) {
		if (can_count(call))
			total += sum(call->image->counts);
	}
	return total;
}

/* True if every call that entered before now has left. */
static bool counts_meet(struct poketrace_client *client)
{
	unsigned long exits = sum_all(client, poketrace_sum_exits);

	/* If the sums differ already, a callback is running, and an IPI would be wasted. */
	if (exits != sum_all(client, poketrace_sum_entries))
		return false;
	poketrace_arch_sync_counts();
	/*
	 * Pairs with the IPI's handler on each CPU. Without it, the sum below could miss an entry
	 * that the CPU stored before the IPI, and detach would return with that call inside.
	 */
	smp_mb();
	return exits == sum_all(client, poketrace_sum_entries);
}

/*
 * A callback may sleep for as long as it likes, so this normally has no timeout. But an oops can
 * kill a task inside a callback, and that call never counts its exit. So once the kernel has
 * oopsed, this gives up after OOPS_PATIENCE.
 */
static enum outcome wait_for_counts(struct poketrace_client *client)
{
	unsigned long deadline = jiffies + OOPS_PATIENCE;
	unsigned long nap = FIRST_NAP_US;

	/*
	 * The dispatcher looks at the client first and counts second, both in one peek.
	 * Without this wait, a call that found the client open could count its entry
	 * after the sums have been taken.
	 */
	poketrace_wait_for_peeks();
	for (;;) {
		scoped_guard(mutex, &ftrace_lock) {
			if (counts_meet(client))
				return can_count_all(client) ? ALL_LEFT : SOME_UNCOUNTED;
		}
		if (test_taint(TAINT_DIE) && time_after(jiffies, deadline))
			return GAVE_UP;
		usleep_range(nap, 2 * nap);
		nap = min_t(unsigned long, 2 * nap, LONGEST_NAP_US);
	}
}

/* The task that is unpatching for livepatch. klp_mutex ensures that there is only one. */
static struct task_struct *unpatcher;
static bool unpatcher_owes_wait;

/*
 * Until poketrace_end_unpatching(), this task's detaches skip their wait for Tasks RCU, and share
 * one at the end. Each ops can still be freed as soon as it is unregistered, but the functions that
 * it redirected calls to have to stay until then.
 */
void poketrace_begin_unpatching(void)
{
	WRITE_ONCE(unpatcher, current);
}

void poketrace_end_unpatching(void)
{
	WRITE_ONCE(unpatcher, NULL);
	/* Without this wait, a call that was redirected could run in a patch that is unloaded. */
	if (unpatcher_owes_wait)
		poketrace_wait_and_free();
	unpatcher_owes_wait = false;
}

/* Returns when the owner of a closed client may free its ops and its code. */
void poketrace_drain(struct poketrace_client *client)
{
	enum outcome outcome = ALL_LEFT;

	lockdep_assert_not_held(&ftrace_lock);
	if (client->flags & FTRACE_OPS_FL_DYNAMIC)
		outcome = wait_for_counts(client);
	/* If we gave up, the task may be alive after all, so its counts must not be freed. */
	client->counts_in_use = outcome == GAVE_UP;
	/*
	 * The counts do not cover code that runs after the exit is counted, such as a live patch's
	 * function or a direct trampoline. Only Tasks RCU waits for tasks there.
	 */
	if (outcome == ALL_LEFT && !client->needs_grace)
		return;
	if (outcome == ALL_LEFT && READ_ONCE(unpatcher) == current)
		unpatcher_owes_wait = true;
	else
		poketrace_wait_and_free();
}
