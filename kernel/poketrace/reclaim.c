// SPDX-License-Identifier: GPL-2.0
/* Frees things after the grace periods, so that no caller has to wait for them. */
#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "counts.h"
#include "lock.h"
#include "reclaim.h"

/* Long enough for a burst of changes to share one round. */
#define RECLAIM_DELAY	(HZ / 10)

static LLIST_HEAD(graves);
static bool have_workqueues __ro_after_init;

/* Tasks RCU alone would ignore the idle tasks, which the rude kind covers. */
void poketrace_wait_for_grace(void)
{
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
}

/*
 * Waits for the dispatcher and the grace periods, then releases the pending
 * graves under ftrace_lock. Left to the worker, they would cost grace periods
 * of their own, which would hold up a caller that has to wait anyway.
 */
void poketrace_wait_and_reclaim(void)
{
	struct llist_node *round = llist_reverse_order(llist_del_all(&graves));
	struct poketrace_grave *grave, *next;

	/* Both pair with the unlinking that came before poketrace_bury(). */
	poketrace_wait_for_dispatcher();
	poketrace_wait_for_grace();

	llist_for_each_entry_safe(grave, next, round, node) {
		scoped_guard(mutex, &ftrace_lock)
			grave->release(grave);
		cond_resched();
	}
}

static void reclaim(struct work_struct *work)
{
	if (!llist_empty(&graves))
		poketrace_wait_and_reclaim();
}
static DECLARE_DELAYED_WORK(reclaim_work, reclaim);

void poketrace_bury(struct poketrace_grave *grave,
		    void (*release)(struct poketrace_grave *grave))
{
	grave->release = release;
	if (llist_add(&grave->node, &graves) && have_workqueues)
		queue_delayed_work(system_unbound_wq, &reclaim_work, RECLAIM_DELAY);
}

void __init poketrace_reclaim_start(void)
{
	have_workqueues = true;
	if (!llist_empty(&graves))
		queue_delayed_work(system_unbound_wq, &reclaim_work, RECLAIM_DELAY);
}
