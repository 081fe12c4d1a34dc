// SPDX-License-Identifier: GPL-2.0
/* A trampoline's life, as perf records. */
#include <linux/perf_event.h>

#include "journal.h"

DEFINE_MUTEX(poketrace_journal_lock);
poketrace_reader_t poketrace_journal_observer;
static LIST_HEAD(entries);
static u64 last_serial;
static LIST_HEAD(backlogs);

static void observe(const struct poketrace_record *record)
{
	if (poketrace_journal_observer)
		poketrace_journal_observer(record, NULL);
}

static void publish(const struct poketrace_record *record, void *unused)
{
	guard(migrate)();
	if (record->is_symbol)
		perf_event_ksymbol(PERF_RECORD_KSYMBOL_TYPE_OOL, record->addr,
				   record->old_len + record->new_len, record->old_len,
				   POKETRACE_SYMBOL);
	else
		perf_event_text_poke((void *)record->addr, record->old_bytes, record->old_len,
				     record->new_bytes, record->new_len);
	observe(record);
}

/* The symbol comes first: perf drops bytes that fall outside its maps. */
static void tell_birth(const struct poketrace_image *image, poketrace_reader_t reader, void *data)
{
	struct poketrace_record record = {
		.is_symbol = true,
		.addr = image->start,
		.new_bytes = (const void *)image->start,
		.new_len = image->size,
	};

	reader(&record, data);
	record.is_symbol = false;
	reader(&record, data);
}

void poketrace_backlog_drop(struct poketrace_backlog *backlog)
{
	lockdep_assert_held(&poketrace_journal_lock);
	if (backlog->next)
		list_del(&backlog->link);
	backlog->next = NULL;
}

/* With each trampoline whose death is still to come. */
void poketrace_backlog_fill(struct poketrace_backlog *backlog)
{
	poketrace_backlog_drop(backlog);
	backlog->next = list_first_entry_or_null(&entries, struct poketrace_journal_entry, link);
	backlog->last = last_serial;
	if (backlog->next)
		list_add(&backlog->link, &backlogs);
}

void poketrace_backlog_tell_next(struct poketrace_backlog *backlog)
{
	struct poketrace_journal_entry *entry = backlog->next;

	lockdep_assert_held(&poketrace_journal_lock);
	tell_birth(entry->image, backlog->reader, backlog->data);
	if (list_is_last(&entry->link, &entries) ||
	    list_next_entry(entry, link)->serial > backlog->last)
		poketrace_backlog_drop(backlog);
	else
		backlog->next = list_next_entry(entry, link);
}

static void append(struct poketrace_journal_entry *entry)
{
	entry->serial = ++last_serial;
	list_add_tail(&entry->link, &entries);
}

/* Before a later record of a trampoline: whoever still awaits its birth gets that now. */
static void take_out(struct poketrace_journal_entry *entry)
{
	struct poketrace_backlog *backlog, *next;

	list_for_each_entry_safe(backlog, next, &backlogs, link) {
		if (backlog->next == entry)
			poketrace_backlog_tell_next(backlog);
		else if (backlog->next->serial < entry->serial && entry->serial <= backlog->last)
			tell_birth(entry->image, backlog->reader, backlog->data);
	}
	list_del(&entry->link);
}

void poketrace_journal_birth(struct poketrace_journal_entry *entry,
			     const struct poketrace_image *image)
{
	guard(mutex)(&poketrace_journal_lock);
	entry->image = image;
	append(entry);
	tell_birth(image, publish, NULL);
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
	observe(&record);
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
	publish(&record, NULL);
	record.is_symbol = true;
	publish(&record, NULL);
}
