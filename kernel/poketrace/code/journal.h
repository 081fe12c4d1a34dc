/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_JOURNAL_H
#define _POKETRACE_JOURNAL_H

#include <linux/mutex.h>
#include <linux/poketrace_arch.h>

#include "record.h"

/* A trampoline that perf has been told of, and not yet told the end of. */
struct poketrace_journal_entry {
	struct list_head link;
	const struct poketrace_image *image;
	/* It grows along the list. */
	u64 serial;
};

/**
 * struct poketrace_listener - a perf event that is told of every trampoline
 * @link: in poketrace_listeners
 * @event: the event
 * @recording: the process that opened it. All events of one process are one recording.
 * @ring: its ring before the step at hand, if it was recording. Only compared.
 * @backlog: the first older trampoline that it has yet to be told of, or NULL
 * @backlog_end: the serial of the last such one
 */
struct poketrace_listener {
	struct list_head link;
	struct perf_event *event;
	pid_t recording;
	const void *ring;
	struct poketrace_journal_entry *backlog;
	u64 backlog_end;
};

#ifdef CONFIG_PERF_EVENTS
/*
 * While it is held, no trampoline comes, changes or goes. It nests inside
 * ftrace_lock and all of perf's mutexes, and outside text_mutex.
 */
extern struct mutex poketrace_journal_lock;

/* Those of one recording are neighbours. The list and these two need the lock. */
extern struct list_head poketrace_listeners;
void poketrace_backlog_fill(struct poketrace_listener *listener);
void poketrace_backlog_tell_next(struct poketrace_listener *listener);

void poketrace_journal_birth(struct poketrace_journal_entry *entry,
			     const struct poketrace_image *image);
void poketrace_journal_patch(struct poketrace_journal_entry *entry,
			     const struct poketrace_poke *poke);
void poketrace_journal_death(struct poketrace_journal_entry *entry);
#else
static inline void poketrace_journal_birth(struct poketrace_journal_entry *entry,
					   const struct poketrace_image *image) { }

static inline void poketrace_journal_patch(struct poketrace_journal_entry *entry,
					   const struct poketrace_poke *poke)
{
	poketrace_arch_patch(poke, 1);
}

static inline void poketrace_journal_death(struct poketrace_journal_entry *entry) { }
#endif

#endif /* _POKETRACE_JOURNAL_H */
