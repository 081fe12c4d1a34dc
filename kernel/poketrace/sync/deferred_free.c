// SPDX-License-Identifier: GPL-2.0
/*
 * Frees things after their grace periods. grace.c says why call_rcu() will not do.
 *
 * Data and code have a queue each, so that a task that never sleeps, and so stalls
 * Tasks RCU, holds up only the code.
 */
#include <linux/poketrace_arch.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "deferred_free.h"
#include "grace.h"
#include "lock.h"

/* The workers wait this long, so that a burst of changes shares one grace period. */
#define FREE_DELAY		(HZ / 10)
#define MAX_PENDING_BYTES	SZ_2M

static LLIST_HEAD(pending_data);
static LLIST_HEAD(pending_code);
static atomic_long_t pending_bytes;

static void release_all(struct llist_node *round)
{
	struct poketrace_deferred_free *deferred, *next;

	llist_for_each_entry_safe(deferred, next, llist_reverse_order(round), node) {
		scoped_guard(mutex, &ftrace_lock)
			deferred->release(deferred);
		cond_resched();
	}
}

/*
 * @wait is the grace period to use: poketrace_wait_for_readers(), or the quicker
 * poketrace_make_all_cpus_schedule().
 */
static void free_pending_data(void (*wait)(void))
{
	struct llist_node *round;

	atomic_long_set(&pending_bytes, 0);
	round = llist_del_all(&pending_data);
	/*
	 * The data was unlinked before it was queued, and its readers have preemption off.
	 * After this wait, none of them still holds a pointer to it.
	 */
	wait();
	release_all(round);
}

static void free_all_pending(void (*wait)(void))
{
	struct llist_node *round = llist_del_all(&pending_code);

	/* This wait is needed for the code too: it covers idle tasks, which Tasks RCU ignores. */
	free_pending_data(wait);
	/* A task that was preempted in the code would otherwise resume in freed memory. */
	synchronize_rcu_tasks();
	/*
	 * A task that yields in a callback satisfies Tasks RCU, even if no other task runs. On
	 * powerpc nothing has counted its entry then. Count it now, or free_if_still_idle() would
	 * free the trampoline under it.
	 */
	poketrace_arch_sync_counts();
	release_all(round);
}

/*
 * Waits until no task is in code that has become unreachable, unless the task sleeps there.
 *
 * It also frees all that is pending. If that were left to the workers, they would start grace
 * periods of their own, and the caller's next wait would queue behind those.
 */
void poketrace_wait_and_free(void)
{
	free_all_pending(poketrace_make_all_cpus_schedule);
}

/*
 * Code that can defer frees in a loop calls this each time round. If too much data is waiting, the
 * caller waits for the grace period and frees it, so that the loop cannot exhaust memory.
 */
void poketrace_throttle_frees(void)
{
	lockdep_assert_not_held(&ftrace_lock);
	if (poketrace_started && atomic_long_read(&pending_bytes) > MAX_PENDING_BYTES)
		free_pending_data(poketrace_wait_for_readers);
}

static void free_data_worker(struct work_struct *work)
{
	if (!llist_empty(&pending_data))
		free_pending_data(poketrace_wait_for_readers);
}
static DECLARE_DELAYED_WORK(data_work, free_data_worker);

static void free_code_worker(struct work_struct *work)
{
	if (!llist_empty(&pending_code))
		free_all_pending(poketrace_wait_for_readers);
}
static DECLARE_DELAYED_WORK(code_work, free_code_worker);

void poketrace_defer_free(struct poketrace_deferred_free *deferred,
			  void (*release)(struct poketrace_deferred_free *deferred), size_t bytes)
{
	deferred->release = release;
	atomic_long_add(bytes, &pending_bytes);
	if (llist_add(&deferred->node, &pending_data) && poketrace_started)
		queue_delayed_work(system_dfl_wq, &data_work, FREE_DELAY);
}

void poketrace_defer_code_free(struct poketrace_deferred_free *deferred,
			       void (*release)(struct poketrace_deferred_free *deferred))
{
	deferred->release = release;
	if (llist_add(&deferred->node, &pending_code))
		queue_delayed_work(system_dfl_wq, &code_work, FREE_DELAY);
}

/* Starts the worker for any data that was queued before workqueues ran. */
void __init poketrace_start_frees(void)
{
	if (!llist_empty(&pending_data))
		queue_delayed_work(system_dfl_wq, &data_work, FREE_DELAY);
}
