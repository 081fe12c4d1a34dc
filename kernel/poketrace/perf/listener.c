// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings that follow trampolines. One that starts is told of those that exist,
 * as fast as its ring empties. perf hands a later record only to events on the CPU,
 * or in the task, that made it; a recording that has no such event gets it from
 * here, or it would keep a trampoline that has gone.
 */
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "deliver.h"

/* A reader tells nobody that it has made room, so a backlog polls for that. */
#define LONGEST_POLL	(HZ / 10)

struct listener {
	struct list_head link;
	struct perf_event *event;
	/* The events that one process opens are one recording. */
	pid_t recording;
	/* Its ring before the step at hand, if it was recording. Only compared. */
	const void *ring;
	struct poketrace_backlog backlog;
};

/* Under the journal's lock. Those of one recording are neighbours. */
static LIST_HEAD(listeners);

static bool wants_records(const struct perf_event *event)
{
	return !event->parent && (event->attr.ksymbol || event->attr.text_poke);
}

static const void *ring_in_use(const struct perf_event *event)
{
	return READ_ONCE(event->state) > PERF_EVENT_STATE_OFF ? READ_ONCE(event->rb) : NULL;
}

static bool current_task_has(const struct perf_event *opened)
{
	struct perf_event_context *ctx;
	struct perf_event *event;

	guard(rcu)();
	ctx = READ_ONCE(current->perf_event_ctxp);
	if (!ctx)
		return false;
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if ((event->parent ?: event) == opened && event->state > PERF_EVENT_STATE_OFF)
			return true;
	}
	return false;
}

/* Did perf itself just give this event the record? The journal keeps us on that CPU. */
static bool has_heard(const struct perf_event *event)
{
	if (event->cpu >= 0 && event->cpu != smp_processor_id())
		return false;
	return event->attach_state & PERF_ATTACH_TASK ? current_task_has(event) : !!event->ctx;
}

static void relay(const struct poketrace_record *record, void *unused)
{
	struct perf_event *chosen = NULL;
	struct listener *listener;
	bool heard = false;

	list_for_each_entry(listener, &listeners, link) {
		if (ring_in_use(listener->event) &&
		    poketrace_event_asks_for(listener->event, record)) {
			heard |= has_heard(listener->event);
			chosen = chosen ?: listener->event;
		}
		if (!list_is_last(&listener->link, &listeners) &&
		    list_next_entry(listener, link)->recording == listener->recording)
			continue;
		if (chosen && !heard)
			poketrace_deliver(record, chosen);
		chosen = NULL;
		heard = false;
	}
}

/* Returns whether it got any further. */
static bool announce(struct listener *listener)
{
	struct poketrace_backlog *backlog = &listener->backlog;
	bool progress = false;

	/* If it starts again, it is told of all afresh. */
	if (!ring_in_use(listener->event))
		poketrace_backlog_drop(backlog);
	while (backlog->next &&
	       poketrace_ring_has_room(listener->event, backlog->next->image->size)) {
		poketrace_backlog_tell_next(backlog);
		progress = true;
		cond_resched();
	}
	return progress;
}

static void announce_more(struct work_struct *work)
{
	static unsigned long delay = 1;
	bool progress = false, behind = false;
	struct listener *listener;

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry(listener, &listeners, link) {
		progress |= announce(listener);
		behind |= !!listener->backlog.next;
	}
	delay = progress || !behind ? 1 : min_t(unsigned long, 2 * delay, LONGEST_POLL);
	if (behind)
		queue_delayed_work(system_unbound_wq, to_delayed_work(work), delay);
}
static DECLARE_DELAYED_WORK(announce_work, announce_more);

static bool opener_may_see_kernel(void)
{
	return kallsyms_show_value(current_cred()) &&
	       (READ_ONCE(sysctl_perf_event_paranoid) <= 1 || perfmon_capable());
}

int poketrace_perf_open(struct perf_event *event)
{
	struct listener *listener, *before;

	if (!wants_records(event) || !opener_may_see_kernel())
		return 0;
	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return -ENOMEM;
	listener->event = event;
	listener->backlog.reader = poketrace_deliver;
	listener->backlog.data = event;
	listener->recording = task_tgid_nr(current);

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry_reverse(before, &listeners, link) {
		if (before->recording == listener->recording)
			break;
	}
	list_add(&listener->link, &before->link);
	poketrace_journal_observer = relay;
	return 0;
}

void poketrace_perf_free(struct perf_event *event)
{
	struct listener *listener;

	if (!wants_records(event))
		return;

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry(listener, &listeners, link) {
		if (listener->event == event) {
			poketrace_backlog_drop(&listener->backlog);
			list_del(&listener->link);
			kfree(listener);
			return;
		}
	}
}

/* Opens a step that may start @event, or with NULL any event, recording. */
void poketrace_perf_start_begin(struct perf_event *event)
{
	struct listener *listener;

	if (event && !wants_records(event))
		return;
	mutex_lock(&poketrace_journal_lock);
	list_for_each_entry(listener, &listeners, link)
		listener->ring = ring_in_use(listener->event);
}

void poketrace_perf_start_end(struct perf_event *event)
{
	struct listener *listener;

	if (event && !wants_records(event))
		return;
	list_for_each_entry(listener, &listeners, link) {
		const void *ring = ring_in_use(listener->event);

		if (!ring || ring == listener->ring)
			continue;
		poketrace_backlog_fill(&listener->backlog);
		announce(listener);
		if (listener->backlog.next)
			queue_delayed_work(system_unbound_wq, &announce_work, 1);
	}
	mutex_unlock(&poketrace_journal_lock);
}
