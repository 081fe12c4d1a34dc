// SPDX-License-Identifier: GPL-2.0
/*
 * Frees things after their grace periods. Data and code have a queue each, so that
 * a task that never sleeps, and so stalls Tasks RCU, holds up only the code.
 */
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "lock.h"
#include "reclaim.h"

/* Long enough for a burst of changes to share one round. */
#define RECLAIM_DELAY		(HZ / 10)
#define MAX_BURIED_BYTES	SZ_2M

static LLIST_HEAD(buried_data);
static LLIST_HEAD(buried_code);
static atomic_long_t buried_bytes;
static bool have_workqueues __ro_after_init;

/* Tasks RCU alone would ignore the idle tasks, which the rude kind covers. */
void poketrace_wait_for_grace(void)
{
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
}

static void release_all(struct llist_node *round)
{
	struct poketrace_grave *grave, *next;

	llist_for_each_entry_safe(grave, next, llist_reverse_order(round), node) {
		scoped_guard(mutex, &ftrace_lock)
			grave->release(grave);
		cond_resched();
	}
}

static void reclaim_data(void)
{
	struct llist_node *round;

	atomic_long_set(&buried_bytes, 0);
	round = llist_del_all(&buried_data);
	/* Every CPU schedules, so no reader still holds what was unlinked before its burial. */
	synchronize_rcu_tasks_rude();
	release_all(round);
}

/*
 * Like poketrace_wait_for_grace(), but it also frees all that is buried. Left to the
 * workers, that would cost grace periods of its own, and hold up the caller's next.
 */
void poketrace_wait_and_reclaim(void)
{
	struct llist_node *round = llist_del_all(&buried_code);

	reclaim_data();
	/* A task that was preempted in the code would otherwise resume in freed memory. */
	synchronize_rcu_tasks();
	release_all(round);
}

/* Whoever can bury data in a loop calls this each time, and past the cap does the work. */
void poketrace_limit_buried(void)
{
	lockdep_assert_not_held(&ftrace_lock);
	if (have_workqueues && atomic_long_read(&buried_bytes) > MAX_BURIED_BYTES)
		reclaim_data();
}

static void reclaim_data_worker(struct work_struct *work)
{
	if (!llist_empty(&buried_data))
		reclaim_data();
}
static DECLARE_DELAYED_WORK(data_work, reclaim_data_worker);

static void reclaim_code_worker(struct work_struct *work)
{
	if (!llist_empty(&buried_code))
		poketrace_wait_and_reclaim();
}
static DECLARE_DELAYED_WORK(code_work, reclaim_code_worker);

void poketrace_bury(struct poketrace_grave *grave,
		    void (*release)(struct poketrace_grave *grave), size_t bytes)
{
	grave->release = release;
	atomic_long_add(bytes, &buried_bytes);
	if (llist_add(&grave->node, &buried_data) && have_workqueues)
		queue_delayed_work(system_unbound_wq, &data_work, RECLAIM_DELAY);
}

/* No code is generated before the workqueues run. */
void poketrace_bury_code(struct poketrace_grave *grave,
			 void (*release)(struct poketrace_grave *grave))
{
	grave->release = release;
	if (llist_add(&grave->node, &buried_code))
		queue_delayed_work(system_unbound_wq, &code_work, RECLAIM_DELAY);
}

void __init poketrace_reclaim_start(void)
{
	have_workqueues = true;
	if (!llist_empty(&buried_data))
		queue_delayed_work(system_unbound_wq, &data_work, RECLAIM_DELAY);
}
