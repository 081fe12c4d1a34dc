// SPDX-License-Identifier: GPL-2.0
/*
 * The journal lists the trampolines and BPF images that exist. It sends perf the KSYMBOL and
 * text-poke records of each as it comes, changes and goes, and repeats the first ones for a
 * recording that starts later.
 */
#include <linux/perf_event.h>

#include "journal.h"

DEFINE_MUTEX(poketrace_journal_lock);
LIST_HEAD(poketrace_listeners);

static LIST_HEAD(entries);
static u64 last_serial;

/*
 * The step of poketrace_for_each_recording(). *@cursor starts as NULL. The caller must stay on one
 * CPU, so that an event which is chosen as local stays so.
 */
struct poketrace_listener *poketrace_next_recording(struct poketrace_listener **cursor,
						    const struct poketrace_record *record)
{
	struct poketrace_listener *listener =
		list_prepare_entry(*cursor, &poketrace_listeners, link);
	struct poketrace_listener *chosen = NULL;

	lockdep_assert_held(&poketrace_journal_lock);
	list_for_each_entry_continue(listener, &poketrace_listeners, link) {
		if (chosen && listener->recording != (*cursor)->recording)
			break;
		*cursor = listener;
		if (poketrace_ring_in_use(listener->event) &&
		    poketrace_event_asks_for(listener->event, record) &&
		    (!chosen || poketrace_event_is_local(listener->event)))
			chosen = listener;
	}
	return chosen;
}

/*
 * perf has just handed @record to the local events, those that watch this CPU and this task. Pass
 * it on to each recording that has no such event, or that recording could show a freed trampoline
 * as alive for ever. The caller stays on one CPU throughout, so that perf and this function agree
 * on which events are local.
 */
static void relay(const struct poketrace_record *record)
{
	struct poketrace_listener *listener;

	poketrace_for_each_recording(listener, record) {
		if (!poketrace_event_is_local(listener->event))
			poketrace_deliver(record, listener->event);
	}
}

/* Sends @record to @listener alone or, if that is NULL, to every recording. */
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

static void tell_symbol(const struct poketrace_journal_entry *entry, bool goes,
			struct poketrace_listener *listener)
{
	const struct poketrace_record record = {
		.type = POKETRACE_RECORD_SYMBOL,
		.addr = entry->start,
		.old_len = goes ? entry->size : 0,
		.new_len = goes ? 0 : entry->size,
		.name = entry->name,
		.kind = entry->symbol_type,
	};

	tell(&record, listener);
}

static void tell_bytes(const struct poketrace_journal_entry *entry, bool goes,
		       struct poketrace_listener *listener)
{
	for (unsigned int done = 0; done < entry->size; done += POKETRACE_PIECE) {
		const struct poketrace_record record =
			poketrace_piece(entry->start + done, entry->size - done, goes);

		tell(&record, listener);
	}
}

/* The KSYMBOL record comes first, because perf drops bytes that fall outside its maps. */
static void tell_birth(const struct poketrace_journal_entry *entry,
		       struct poketrace_listener *listener)
{
	tell_symbol(entry, false, listener);
	tell_bytes(entry, false, listener);
}

/* Puts every entry that exists now in the backlog of @listener. */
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
	tell_birth(entry, listener);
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

/*
 * Takes @entry off the list before it changes or goes. A listener that still has the entry in its
 * backlog is told of its birth now, so that it gets the entry's perf records in order.
 */
static void take_out(struct poketrace_journal_entry *entry)
{
	struct poketrace_listener *listener;

	list_for_each_entry(listener, &poketrace_listeners, link) {
		if (listener->backlog == entry)
			poketrace_backlog_tell_next(listener);
		else if (listener->backlog && listener->backlog->serial < entry->serial &&
			 entry->serial <= listener->backlog_end)
			tell_birth(entry, listener);
	}
	list_del(&entry->link);
}

/* Moves @entry to the end of the list, where it is in no backlog and is not announced twice. */
static void prepare_change(struct poketrace_journal_entry *entry)
{
	take_out(entry);
	append(entry);
}

void poketrace_journal_birth(struct poketrace_journal_entry *entry)
{
	guard(mutex)(&poketrace_journal_lock);
	append(entry);
	tell_birth(entry, NULL);
}

void poketrace_journal_death(struct poketrace_journal_entry *entry)
{
	guard(mutex)(&poketrace_journal_lock);
	take_out(entry);
	tell_bytes(entry, true, NULL);
	tell_symbol(entry, true, NULL);
}

/* The old bytes and the address of the instruction being patched, under the journal's lock. */
static u8 old_insn[MCOUNT_INSN_SIZE];
static unsigned long patched_ip;

/*
 * Between this and poketrace_journal_patch_end(), the caller patches the instruction at @ip with a
 * routine that tells perf. The end passes that text poke on to the recordings that missed it.
 */
void poketrace_journal_patch_begin(struct poketrace_journal_entry *entry, unsigned long ip)
{
	mutex_lock(&poketrace_journal_lock);
	prepare_change(entry);
	migrate_disable();
	patched_ip = ip;
	memcpy(old_insn, (const void *)ip, MCOUNT_INSN_SIZE);
}

void poketrace_journal_patch_end(void)
{
	const struct poketrace_record record = {
		.addr = patched_ip,
		.old_bytes = old_insn,
		.new_bytes = (const void *)patched_ip,
		.old_len = MCOUNT_INSN_SIZE,
		.new_len = MCOUNT_INSN_SIZE,
	};

	if (memcmp(record.old_bytes, record.new_bytes, MCOUNT_INSN_SIZE))
		relay(&record);
	migrate_enable();
	mutex_unlock(&poketrace_journal_lock);
}

void poketrace_journal_patch(struct poketrace_journal_entry *entry,
			     const struct poketrace_poke *poke)
{
	poketrace_journal_patch_begin(entry, poke->ip);
	poketrace_arch_patch(poke, 1);
	poketrace_journal_patch_end();
}

/*
 * Tells perf that @bytes replace a part of @entry that no CPU runs. The caller must write them
 * before it drops the journal's lock. Otherwise a recording that starts in between would be told of
 * the old bytes, and never of the change.
 */
void poketrace_journal_rewrite(struct poketrace_journal_entry *entry, unsigned long addr,
			       const void *bytes, unsigned int len)
{
	lockdep_assert_held(&poketrace_journal_lock);
	prepare_change(entry);
	for (unsigned int done = 0; done < len; done += POKETRACE_PIECE) {
		struct poketrace_record record = poketrace_piece(addr + done, len - done, true);

		record.new_bytes = bytes + done;
		record.new_len = record.old_len;
		tell(&record, NULL);
	}
}
