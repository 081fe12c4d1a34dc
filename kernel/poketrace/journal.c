// SPDX-License-Identifier: GPL-2.0
/* A trampoline's life, as perf records. */
#include <linux/perf_event.h>

#include "journal.h"

DEFINE_MUTEX(poketrace_journal_lock);
poketrace_reader_t poketrace_journal_observer;
static LIST_HEAD(entries);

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

void poketrace_journal_birth(struct poketrace_journal_entry *entry,
			     const struct poketrace_image *image)
{
	guard(mutex)(&poketrace_journal_lock);
	entry->image = image;
	list_add_tail(&entry->link, &entries);
	tell_birth(image, publish, NULL);
}

/* Patches an instruction inside a trampoline. The back end tells perf. */
void poketrace_journal_patch(const struct poketrace_poke *poke)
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
	list_del(&entry->link);
	publish(&record, NULL);
	record.is_symbol = true;
	publish(&record, NULL);
}

/* Gives @reader the birth of each trampoline whose death is still to come. */
void poketrace_journal_recount(poketrace_reader_t reader, void *data)
{
	struct poketrace_journal_entry *entry;

	lockdep_assert_held(&poketrace_journal_lock);
	list_for_each_entry(entry, &entries, link) {
		tell_birth(entry->image, reader, data);
		cond_resched();
	}
}
