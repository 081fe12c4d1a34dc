// SPDX-License-Identifier: GPL-2.0
/*
 * The journal lists the code that exists outside vmlinux. It sends perf the KSYMBOL and text-poke
 * records of each entry as it comes, changes and goes, and repeats the first ones for a recording
 * that starts later.
 */
#include <linux/kallsyms.h>
#include <linux/memory.h>
#include <linux/perf_event.h>

#include "journal.h"

DEFINE_MUTEX(poketrace_journal_lock);
LIST_HEAD(poketrace_listeners);
LIST_HEAD(poketrace_journal);
bool poketrace_trampoline_was_recorded;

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
	guard(migrate)();
	if (listener) {
		poketrace_deliver(record, listener->event);
	} else if (record->for_decoders) {
		poketrace_for_each_recording(listener, record)
			poketrace_deliver(record, listener->event);
	} else {
		poketrace_emit(record, NULL);
		relay(record);
	}
}

/* This KSYMBOL has the name and the type that stock gives the code. */
static void tell_symbol(const struct poketrace_journal_entry *entry, bool goes,
			struct poketrace_listener *listener)
{
	struct poketrace_record record =
		poketrace_map_symbol(entry->start, entry->size, entry->name, goes);

	record.for_decoders = entry->code == POKETRACE_CODE_UNLISTED_BPF ||
			      entry->code == POKETRACE_CODE_THUNKS;
	if (entry->code == POKETRACE_CODE_BPF_IMAGE || entry->code == POKETRACE_CODE_BPF_PROGRAM)
		record.symbol_type = PERF_RECORD_KSYMBOL_TYPE_BPF;
	tell(&record, listener);
}

/*
 * The map that perf makes for a KSYMBOL of BPF's takes no bytes. So decoders first get one that
 * makes a map which does, and to which BPF's then only adds a name.
 *
 * perf also refuses bytes if the map's first name is that of a BPF trampoline or dispatcher, hence
 * the underscores. Of the names at one address it shows the middle one, hence the second record.
 */
void poketrace_make_writable_map(const struct poketrace_journal_entry *entry, unsigned int size,
				 struct poketrace_listener *listener)
{
	struct poketrace_record record =
		poketrace_map_symbol(entry->start, size, entry->name, false);
	/* Under the journal's lock. */
	static char disguise[KSYM_NAME_LEN];

	if (list_empty(&poketrace_listeners))
		return;
	if (entry->code == POKETRACE_CODE_BPF_IMAGE) {
		snprintf(disguise, sizeof(disguise), "__%s", entry->name);
		record.name = disguise;
		tell(&record, listener);
		record.name = entry->name;
	}
	tell(&record, listener);
}

static bool is_for_all(const struct poketrace_journal_entry *entry)
{
	return entry->code == POKETRACE_CODE_TRAMPOLINE || entry->code == POKETRACE_CODE_BPF_IMAGE;
}

static bool is_module(const struct poketrace_journal_entry *entry)
{
	return entry->code == POKETRACE_CODE_MODULE || entry->code == POKETRACE_CODE_MODULE_INIT;
}

/*
 * Any user can load a filter that is larger than a ring, so its pieces must not crowd out perf's
 * other records. The first one always goes, so that a reader can tell that the rest is missing.
 */
static void offer_piece(const struct poketrace_journal_entry *entry,
			const struct poketrace_record *piece, struct poketrace_listener *listener)
{
	if ((listener->may_see_bpf || entry->code == POKETRACE_CODE_THUNKS ||
	     entry->code == POKETRACE_CODE_STUBS) &&
	    (piece->addr == entry->start ||
	     poketrace_ring_has_room(listener->event, POKETRACE_PIECE)))
		poketrace_deliver(piece, listener->event);
}

static void tell_piece(const struct poketrace_journal_entry *entry,
		       const struct poketrace_record *piece, struct poketrace_listener *listener)
{
	guard(migrate)();
	if (is_for_all(entry)) {
		tell(piece, listener);
	} else if (listener) {
		offer_piece(entry, piece, listener);
	} else {
		poketrace_for_each_recording(listener, piece)
			offer_piece(entry, piece, listener);
	}
}

static void tell_bytes(const struct poketrace_journal_entry *entry, bool goes,
		       struct poketrace_listener *listener)
{
	/*
	 * BPF patches a program's tail calls under text_mutex, and not under the journal's lock.
	 * Without the mutex we could copy a passing INT3, or bytes whose text poke comes later.
	 */
	bool locks = entry->code == POKETRACE_CODE_BPF_PROGRAM && !list_empty(&poketrace_listeners);

	if (locks)
		mutex_lock(&text_mutex);
	for (unsigned int done = 0; done < entry->size; done += POKETRACE_PIECE) {
		const struct poketrace_record piece =
			poketrace_piece(entry->start + done, entry->size - done, goes);

		tell_piece(entry, &piece, listener);
	}
	if (locks)
		mutex_unlock(&text_mutex);
}

/* A recording must get an image's underscored name only once, or perf could show that one. */
static bool needs_writable_map(const struct poketrace_journal_entry *entry,
			       const struct poketrace_listener *listener)
{
	if (entry->code != POKETRACE_CODE_BPF_IMAGE)
		return entry->code == POKETRACE_CODE_BPF_PROGRAM;
	return !listener || (listener->leads && !(listener->has_image_maps &&
						  entry->serial <= listener->first_serial));
}

/* The KSYMBOL records come first, because perf drops bytes that fall outside its maps. */
static void tell_birth(const struct poketrace_journal_entry *entry,
		       struct poketrace_listener *listener)
{
	if (is_module(entry) || (listener && !listener->leads && !is_for_all(entry)) ||
	    (listener && entry->code == POKETRACE_CODE_STUBS))
		return;
	if (needs_writable_map(entry, listener))
		poketrace_make_writable_map(entry, entry->size, listener);
	if (entry->code == POKETRACE_CODE_TRAMPOLINE && !list_empty(&poketrace_listeners))
		WRITE_ONCE(poketrace_trampoline_was_recorded, true);
	tell_symbol(entry, false, listener);
	tell_bytes(entry, false, listener);
}

/* Puts every entry that exists now in the backlog of @listener. */
void poketrace_backlog_fill(struct poketrace_listener *listener)
{
	lockdep_assert_held(&poketrace_journal_lock);
	listener->backlog =
		list_first_entry_or_null(&poketrace_journal, typeof(*listener->backlog), link);
	listener->backlog_end = last_serial;
	if (!listener->has_started)
		listener->first_serial = last_serial;
	listener->has_started = true;
}

void poketrace_backlog_tell_next(struct poketrace_listener *listener)
{
	struct poketrace_journal_entry *entry = listener->backlog;

	lockdep_assert_held(&poketrace_journal_lock);
	tell_birth(entry, listener);
	if (list_is_last(&entry->link, &poketrace_journal) ||
	    list_next_entry(entry, link)->serial > listener->backlog_end)
		listener->backlog = NULL;
	else
		listener->backlog = list_next_entry(entry, link);
}

static void append(struct poketrace_journal_entry *entry)
{
	entry->serial = ++last_serial;
	list_add_tail(&entry->link, &poketrace_journal);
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
	if (is_module(entry))
		return;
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
