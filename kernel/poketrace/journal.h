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
void poketrace_journal_patch(const struct poketrace_poke *poke);
void poketrace_journal_death(struct poketrace_journal_entry *entry);
void poketrace_journal_recount(poketrace_reader_t reader, void *data);

#endif /* _POKETRACE_JOURNAL_H */
