// SPDX-License-Identifier: GPL-2.0
/*
 * Makes an event a listener of the journal, if it wants records of code and its opener may
 * see the kernel. When it starts to record, it is told of the code that exists already, as
 * fast as its ring empties.
 */
#include <linux/capability.h>
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../code/journal.h"
#include "maps.h"

/* perf's readers signal nothing when they make room, so a worker polls at least this often. */
#define LONGEST_POLL	(HZ / 10)

static bool wants_records(const struct perf_event *event)
{
	return !event->parent && (event->attr.ksymbol || event->attr.text_poke);
}

/* An image asks for room for one piece at most, or a large one would never fit in a small ring. */
static unsigned int next_size(const struct poketrace_listener *listener)
{
	const struct poketrace_journal_entry *entry = listener->backlog;
	bool is_program = entry->code == POKETRACE_CODE_BPF_PROGRAM ||
			  entry->code == POKETRACE_CODE_UNLISTED_BPF;

	/* Pieces of a program that find no room are dropped. Each has a header too. */
	if (is_program && listener->leads && entry->size > POKETRACE_PIECE)
		return entry->size + entry->size / 16 + POKETRACE_PIECE;
	return min(entry->size, POKETRACE_PIECE);
}

/* Sends as much of the listener's backlog as its ring has room for. Returns true if it sent any. */
static bool announce(struct poketrace_listener *listener)
{
	bool progress = false;

	/* Drop the backlog of an event that has stopped. It gets a new one if it starts again. */
	if (!poketrace_ring_in_use(listener->event))
		listener->backlog = NULL;
	while (listener->backlog && poketrace_ring_has_room(listener->event, next_size(listener))) {
		poketrace_backlog_tell_next(listener);
		progress = true;
		cond_resched();
	}
	return progress;
}

static void announce_more(struct work_struct *work)
{
	static unsigned long delay = 1;
	bool progress = false, behind = false;
	struct poketrace_listener *listener;

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry(listener, &poketrace_listeners, link) {
		progress |= announce(listener);
		behind |= !!listener->backlog;
	}
	delay = progress || !behind ? 1 : min_t(unsigned long, 2 * delay, LONGEST_POLL);
	if (behind)
		queue_delayed_work(system_dfl_wq, to_delayed_work(work), delay);
}
static DECLARE_DELAYED_WORK(announce_work, announce_more);

static bool opener_may_see_kernel(void)
{
	return kallsyms_show_value(current_cred()) &&
	       (READ_ONCE(sysctl_perf_event_paranoid) <= 1 || perfmon_capable());
}

int poketrace_perf_open(struct perf_event *event)
{
	struct poketrace_listener *listener, *before;

	if (!wants_records(event) || !opener_may_see_kernel())
		return 0;
	listener = kzalloc_obj(*listener);
	if (!listener)
		return -ENOMEM;
	listener->event = event;
	listener->recording = task_tgid_nr(current);
	listener->may_see_bpf = event->attr.text_poke && bpf_capable();

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry_reverse(before, &poketrace_listeners, link) {
		if (before->recording == listener->recording)
			break;
	}
	list_add(&listener->link, &before->link);
	return 0;
}

void poketrace_perf_free(struct perf_event *event)
{
	struct poketrace_listener *listener;

	if (!wants_records(event))
		return;

	guard(mutex)(&poketrace_journal_lock);
	list_for_each_entry(listener, &poketrace_listeners, link) {
		if (listener->event == event) {
			list_del(&listener->link);
			kfree(listener);
			return;
		}
	}
}

/*
 * perf calls this before a step that may make @event start recording, or any event if @event is
 * NULL. The journal's lock stays held until poketrace_perf_start_end() has filled the backlog.
 * Otherwise a trampoline that was made in between would be announced twice, and the recording would
 * see the end of one that was freed in between, but not its birth.
 */
void poketrace_perf_start_begin(struct perf_event *event)
	__acquires(&poketrace_journal_lock)
{
	struct poketrace_listener *listener;

	/* Both functions skip the lock for the same events, but sparse cannot see that. */
	__acquire(&poketrace_journal_lock);
	if (event && !wants_records(event))
		return;
	mutex_lock(&poketrace_journal_lock);
	list_for_each_entry(listener, &poketrace_listeners, link)
		listener->ring = poketrace_ring_in_use(listener->event);
}

static bool is_first_decoder(const struct poketrace_listener *listener)
{
	const struct poketrace_listener *other;

	list_for_each_entry(other, &poketrace_listeners, link) {
		if (other->recording == listener->recording && other->leads)
			return false;
	}
	return listener->event->attr.text_poke && listener->event->attr.ksymbol;
}

void poketrace_perf_start_end(struct perf_event *event)
	__releases(&poketrace_journal_lock)
{
	struct poketrace_listener *listener;

	__release(&poketrace_journal_lock);
	if (event && !wants_records(event))
		return;
	list_for_each_entry(listener, &poketrace_listeners, link) {
		const void *ring = poketrace_ring_in_use(listener->event);

		if (!ring || ring == listener->ring)
			continue;
		if (is_first_decoder(listener)) {
			listener->leads = true;
			poketrace_separate_maps(listener);
		}
		poketrace_backlog_fill(listener);
		announce(listener);
		if (listener->backlog)
			queue_delayed_work(system_dfl_wq, &announce_work, 1);
	}
	mutex_unlock(&poketrace_journal_lock);
}
