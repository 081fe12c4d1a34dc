// SPDX-License-Identifier: GPL-2.0
/* A trampoline's life, as perf records. */
#include <linux/perf_event.h>

#include "journal.h"

DEFINE_MUTEX(poketrace_journal_lock);
LIST_HEAD(poketrace_listeners);

static LIST_HEAD(entries);
static u64 last_serial;

/*
 * perf has just handed @record to the local events. A recording that has no such event
 * gets it from here, or it would keep a trampoline that has gone. The caller stays on
 * one CPU throughout, so that local means the same to perf and to us.
 */
static void relay(const struct poketrace_record *record)
{
	struct poketrace_listener *listener;
	struct perf_event *chosen = NULL;
	bool heard = false;

	list_for_each_entry(listener, &poketrace_listeners, link) {
		if (poketrace_ring_in_use(listener->event) &&
		    poketrace_event_asks_for(listener->event, record)) {
			heard |= poketrace_event_is_local(listener->event);
			chosen = chosen ?: listener->event;
		}
		if (!list_is_last(&listener->link, &poketrace_listeners) &&
		    list_next_entry(listener, link)->recording == listener->recording)
			continue;
		if (chosen && !heard)
			poketrace_deliver(record, chosen);
		chosen = NULL;
		heard = false;
	}
}

/* Tells @listener, or with NULL everybody. */
static void tell(const struct poketrace_record *record, struct poketrace_listener *listener)
{
	if (listener) {
		poketrace_deliver(record, listener->event);
	} else {
		guard(migrate)();
		poketrace_emit(record, NULL);
		relay(record);
	}
}

/* The symbol comes first: perf drops bytes that fall outside its maps. */
static void tell_birth(const struct poketrace_image *image, struct poketrace_listener *listener)
{
	struct poketrace_record record = {
		.is_symbol = true,
		.addr = image->start,
		.new_bytes = (const void *)image->start,
		.new_len = image->size,
	};

	tell(&record, listener);
	record.is_symbol = false;
	tell(&record, listener);
}

/* With each trampoline whose death is still to come. */
void poketrace_backlog_fill(struct poketrace_listener *listener)
{
	lockdep_assert_held(&poketrace_journal_lock);
	listener->backlog = list_first_entry_or_null(&entries, typeof(*listener->backlog), link);
	listener->backlog_end = last_serial;
}

void poketrace_backlog_tell_next(struct poketrace_listener *listener)
{
	struct poketrace_journal_entry *entry = listener->backlog;

	lockdep_assert_held(&poketrace_journal_lock);
	tell_birth(entry->image, listener);
	if (list_is_last(&entry->link, &entries) ||
	    list_next_entry(entry, link)->serial > listener->backlog_end)
		listener->backlog = NULL;
	else
		listener->backlog = list_next_entry(entry, link);
}

static void append(struct poketrace_journal_entry *entry)
{
	entry->serial = ++last_serial;
	list_add_tail(&entry->link, &entries);
}

/* Before a later record of a trampoline: whoever still awaits its birth gets that now. */
static void take_out(struct poketrace_journal_entry *entry)
{
	struct poketrace_listener *listener;

	list_for_each_entry(listener, &poketrace_listeners, link) {
		if (listener->backlog == entry)
			poketrace_backlog_tell_next(listener);
		else if (listener->backlog && listener->backlog->serial < entry->serial &&
			 entry->serial <= listener->backlog_end)
			tell_birth(entry->image, listener);
	}
	list_del(&entry->link);
}

void poketrace_journal_birth(struct poketrace_journal_entry *entry,
			     const struct poketrace_image *image)
{
	guard(mutex)(&poketrace_journal_lock);
	entry->image = image;
	append(entry);
	tell_birth(image, NULL);
}

/* Patches an instruction inside a trampoline. The back end tells perf. */
void poketrace_journal_patch(struct poketrace_journal_entry *entry,
			     const struct poketrace_poke *poke)
{
	u8 old[MCOUNT_INSN_SIZE];
	struct poketrace_record record = {
		.addr = poke->ip,
		.old_bytes = old,
		.new_bytes = poke->insn,
		.old_len = MCOUNT_INSN_SIZE,
		.new_len = MCOUNT_INSN_SIZE,
	};

	guard(mutex)(&poketrace_journal_lock);
	/* At the end of the list it is in no backlog. */
	take_out(entry);
	append(entry);

	guard(migrate)();
	memcpy(old, (const void *)poke->ip, MCOUNT_INSN_SIZE);
	poketrace_arch_patch(poke, 1);
	relay(&record);
}

void poketrace_journal_death(struct poketrace_journal_entry *entry)
{
	struct poketrace_record record = {
		.addr = entry->image->start,
		.old_bytes = (const void *)entry->image->start,
		.old_len = entry->image->size,
	};

	guard(mutex)(&poketrace_journal_lock);
	take_out(entry);
	tell(&record, NULL);
	record.is_symbol = true;
	tell(&record, NULL);
}
