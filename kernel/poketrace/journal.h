/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_JOURNAL_H
#define _POKETRACE_JOURNAL_H

#include <linux/mutex.h>
#include <linux/poketrace_arch.h>

/* The name that tools know from stock ftrace. */
#define POKETRACE_SYMBOL	"ftrace_trampoline"

/* A KSYMBOL record for @new_len or @old_len bytes, or a text-poke record. */
struct poketrace_record {
	bool is_symbol;
	unsigned long addr;
	const void *old_bytes;
	const void *new_bytes;
	unsigned int old_len;
	unsigned int new_len;
};

typedef void (*poketrace_reader_t)(const struct poketrace_record *record, void *data);

/* A trampoline that perf has been told of, and not yet told the end of. */
struct poketrace_journal_entry {
	struct list_head link;
	const struct poketrace_image *image;
	/* It grows along the list. */
	u64 serial;
};

/* The births that one late reader has yet to get: from @next on, up to the serial @last. */
struct poketrace_backlog {
	struct list_head link;
	/* NULL, and not linked, if there are none. */
	struct poketrace_journal_entry *next;
	u64 last;
	poketrace_reader_t reader;
	void *data;
};

/*
 * While it is held, no trampoline comes, changes or goes. It nests inside
 * ftrace_lock and all of perf's mutexes, and outside text_mutex.
 */
extern struct mutex poketrace_journal_lock;

/* Sees each record after perf has, on the same CPU. Set under the lock. */
extern poketrace_reader_t poketrace_journal_observer;

void poketrace_journal_birth(struct poketrace_journal_entry *entry,
			     const struct poketrace_image *image);
void poketrace_journal_patch(struct poketrace_journal_entry *entry,
			     const struct poketrace_poke *poke);
void poketrace_journal_death(struct poketrace_journal_entry *entry);

/* These need the lock. A backlog starts zeroed, apart from its reader and data. */
void poketrace_backlog_fill(struct poketrace_backlog *backlog);
void poketrace_backlog_tell_next(struct poketrace_backlog *backlog);
void poketrace_backlog_drop(struct poketrace_backlog *backlog);

#endif /* _POKETRACE_JOURNAL_H */
