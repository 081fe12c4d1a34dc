/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_JOURNAL_H
#define _POKETRACE_JOURNAL_H

#include <linux/mutex.h>
#include <linux/poketrace_arch.h>

#include "record.h"

/* What an entry's code is, which decides who is told of it. */
enum poketrace_code {
	/* Every event gets the name and the bytes of these two. */
	POKETRACE_CODE_TRAMPOLINE,
	POKETRACE_CODE_BPF_IMAGE,
	/* Every event gets the name, as on stock. Only decoders get the bytes. */
	POKETRACE_CODE_BPF_PROGRAM,
	/* Linux gives these no symbol, so only decoders are told. One is a seccomp filter. */
	POKETRACE_CODE_UNLISTED_BPF,
	POKETRACE_CODE_THUNKS,
	/*
	 * These never change, so a later recording is not told: it has them in its copy of kcore.
	 */
	POKETRACE_CODE_STUBS,
	/* The journal only lists these. module_text.c sends their records. */
	POKETRACE_CODE_MODULE,
	POKETRACE_CODE_MODULE_INIT,
};

/**
 * struct poketrace_journal_entry - code outside vmlinux, from its birth to its death
 * @start: where it is
 * @name: its symbol
 * @size: its length in bytes
 * @code: what it is
 * @link: in the journal's list, to whose end an entry moves whenever its code changes
 * @serial: its place in that list: a later entry has a higher one
 */
struct poketrace_journal_entry {
	unsigned long start;
	const char *name;
	unsigned int size;
	enum poketrace_code code;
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
 * @first_serial: that of the last entry from before its first start
 * @may_see_bpf: its opener could have asked BPF for the code of a program
 * @has_started: it has been recording at some time
 * @leads: it is the first of its recording to get both names and bytes. Only this one is told of
 *	older code that is for decoders alone.
 * @has_image_maps: its first records have made the maps of the older BPF images
 * @stalled: the module loader gave up waiting for room in its ring, and there is still none
 */
struct poketrace_listener {
	struct list_head link;
	struct perf_event *event;
	pid_t recording;
	const void *ring;
	struct poketrace_journal_entry *backlog;
	u64 backlog_end;
	u64 first_serial;
	bool may_see_bpf;
	bool has_started;
	bool leads;
	bool has_image_maps;
	bool stalled;
};

#ifdef CONFIG_PERF_EVENTS
/*
 * While this lock is held, no journal entry is added, changed or removed. It nests inside
 * ftrace_lock and all of perf's mutexes, and outside the jump labels' lock and text_mutex.
 */
extern struct mutex poketrace_journal_lock;

/*
 * All listeners, with those of one recording next to each other, and all entries. The lists and the
 * four functions after them need poketrace_journal_lock.
 */
extern struct list_head poketrace_journal;
extern struct list_head poketrace_listeners;
void poketrace_make_writable_map(const struct poketrace_journal_entry *entry, unsigned int size,
				 struct poketrace_listener *listener);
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

/* A recording has been told of a trampoline, so a report may yet have to name that. */
extern bool poketrace_trampoline_was_recorded;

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
static const bool poketrace_trampoline_was_recorded;

static inline void poketrace_journal_birth(struct poketrace_journal_entry *entry) { }
static inline void poketrace_journal_death(struct poketrace_journal_entry *entry) { }

static inline void poketrace_journal_patch(struct poketrace_journal_entry *entry,
					   const struct poketrace_poke *poke)
{
	poketrace_arch_patch(poke, 1);
}
#endif

#endif /* _POKETRACE_JOURNAL_H */
