/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_JOURNAL_H
#define _POKETRACE_JOURNAL_H

#include <linux/mutex.h>
#include <linux/poketrace_arch.h>

#include "record.h"

/**
 * struct poketrace_journal_entry - a trampoline or a BPF image, from its birth to its death
 * @start: where its code is
 * @name: its symbol
 * @size: its length in bytes
 * @symbol_type: the PERF_RECORD_KSYMBOL_TYPE_* of that symbol
 * @link: in the journal's list, to whose end an entry moves whenever its code changes
 * @serial: its place in that list: a later entry has a higher one
 */
struct poketrace_journal_entry {
	unsigned long start;
	const char *name;
	unsigned int size;
	u16 symbol_type;
	struct list_head link;
	u64 serial;
};

/**
 * struct poketrace_listener - a perf event that is told of every entry
 * @link: in poketrace_listeners
 * @event: the event
 * @recording: the process that opened it. All events of one process are one recording.
 * @ring: the event's ring buffer before poketrace_perf_start_begin(), if it was recording. It
 *	is only compared, to find the events that have started since.
 * @backlog: the first entry from before its start that it has yet to be told of, or NULL
 * @backlog_end: the serial of the last such entry
 * @stalled: the module loader gave up waiting for room in its ring, and there is still none
 */
struct poketrace_listener {
	struct list_head link;
	struct perf_event *event;
	pid_t recording;
	const void *ring;
	struct poketrace_journal_entry *backlog;
	u64 backlog_end;
	bool stalled;
};

#ifdef CONFIG_PERF_EVENTS
/*
 * While this lock is held, no journal entry is added, changed or removed. It nests inside
 * ftrace_lock and all of perf's mutexes, and outside the jump labels' lock and text_mutex.
 */
extern struct mutex poketrace_journal_lock;

/*
 * All listeners, with those of one recording next to each other. The list and the three functions
 * after it need poketrace_journal_lock.
 */
extern struct list_head poketrace_listeners;
void poketrace_backlog_fill(struct poketrace_listener *listener);
void poketrace_backlog_tell_next(struct poketrace_listener *listener);
struct poketrace_listener *poketrace_next_recording(struct poketrace_listener **cursor,
						    const struct poketrace_record *record);

/*
 * Visits one listener of each recording that wants @record. It prefers a local one, whose event
 * watches this CPU and this task.
 */
#define poketrace_for_each_recording(listener, record)				\
	for (struct poketrace_listener *__cursor = NULL;			\
	     ((listener) = poketrace_next_recording(&__cursor, record));)

/* The caller fills in the first four fields of @entry. */
void poketrace_journal_birth(struct poketrace_journal_entry *entry);
void poketrace_journal_death(struct poketrace_journal_entry *entry);

void poketrace_journal_patch(struct poketrace_journal_entry *entry,
			     const struct poketrace_poke *poke);
void poketrace_journal_patch_begin(struct poketrace_journal_entry *entry, unsigned long ip);
void poketrace_journal_patch_end(void);
void poketrace_journal_rewrite(struct poketrace_journal_entry *entry, unsigned long addr,
			       const void *bytes, unsigned int len);
#else
static inline void poketrace_journal_birth(struct poketrace_journal_entry *entry) { }
static inline void poketrace_journal_death(struct poketrace_journal_entry *entry) { }

static inline void poketrace_journal_patch(struct poketrace_journal_entry *entry,
					   const struct poketrace_poke *poke)
{
	poketrace_arch_patch(poke, 1);
}
#endif

#endif /* _POKETRACE_JOURNAL_H */
