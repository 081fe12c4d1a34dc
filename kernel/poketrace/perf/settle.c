// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each function event's sites patched exactly while it, or one of its
 * inheritors, is enabled. perf changes that state under locks that patching
 * cannot nest in, so this catches up afterwards, before the system call returns.
 */
#include <linux/irq_work.h>
#include <linux/poketrace.h>

#include "../ops.h"
#include "function_event.h"

/* Inside event_mutex; outside an event's child_mutex and ftrace_lock. */
static DEFINE_MUTEX(functions_lock);
static LIST_HEAD(functions);

void poketrace_settle_add(struct poketrace_function_event *function)
{
	guard(mutex)(&functions_lock);
	list_add(&function->link, &functions);
}

void poketrace_settle_remove(struct poketrace_function_event *function)
{
	guard(mutex)(&functions_lock);
	list_del(&function->link);
}

static bool can_run(struct perf_event *event)
{
	/* Events, and so leaders, are freed by RCU. */
	guard(rcu)();
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT &&
	       READ_ONCE(event->state) > PERF_EVENT_STATE_OFF &&
	       READ_ONCE(READ_ONCE(event->group_leader)->state) > PERF_EVENT_STATE_OFF;
}

static bool family_can_run(struct perf_event *event)
{
	struct perf_event *child;

	if (can_run(event))
		return true;
	guard(mutex)(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list) {
		if (can_run(child))
			return true;
	}
	return false;
}

static int settle_one(struct poketrace_function_event *function)
{
	bool wanted = family_can_run(function->event);
	int err;

	if (wanted == function->attached)
		return 0;

	guard(mutex)(&ftrace_lock);
	WRITE_ONCE(function->attached, false);
	err = poketrace_set_parked(&function->ops, !wanted);
	WRITE_ONCE(function->attached, wanted && !err);
	return err;
}

/* Returns the error, if any, of an event in the group of @member. */
static int settle_all(const struct perf_event *member)
{
	struct poketrace_function_event *function;
	int result = 0;

	if (list_empty(&functions))
		return 0;

	guard(mutex)(&functions_lock);
	list_for_each_entry(function, &functions, link) {
		int err = settle_one(function);

		if (err && member &&
		    READ_ONCE(member->group_leader) == READ_ONCE(function->event->group_leader))
			result = err;
		else if (err)
			pr_warn_ratelimited("poketrace: a perf function event cannot start: %pe\n",
					    ERR_PTR(err));
	}
	return result;
}

void poketrace_perf_settle(void)
{
	settle_all(NULL);
}

/* An enable that cannot attach is taken back, from the same events. */
long poketrace_perf_after_ioctl(struct file *file, unsigned int cmd, unsigned long arg, long ret)
{
	bool enables = cmd == PERF_EVENT_IOC_ENABLE || cmd == PERF_EVENT_IOC_REFRESH;
	int err = ret ? 0 : settle_all(enables ? file->private_data : NULL);

	if (err)
		file->f_op->unlocked_ioctl(file, PERF_EVENT_IOC_DISABLE,
					   cmd == PERF_EVENT_IOC_ENABLE ? arg : 0);
	return err ?: ret;
}

static void settle_worker(struct work_struct *work)
{
	poketrace_perf_settle();
}
static DECLARE_WORK(settle_work, settle_worker);

static void queue_settle(struct irq_work *work)
{
	queue_work(system_unbound_wq, &settle_work);
}
static DEFINE_IRQ_WORK(settle_irq_work, queue_settle);

/* For callers that hold scheduler or context locks, and so cannot wake a worker. */
void poketrace_perf_settle_later(void)
{
	if (!list_empty(&functions))
		irq_work_queue(&settle_irq_work);
}
