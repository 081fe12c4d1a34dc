/* SPDX-License-Identifier: GPL-2.0 */
/* Listens to perf's text-poke records of all CPUs, and keeps the latest. */
#ifndef _POKETRACE_TOOL_POKES_H
#define _POKETRACE_TOOL_POKES_H

#include <glib.h>

#include "calls/format.h"

/* @fd is readable when it is time for collect_pokes(). */
struct poke_ring {
	int fd;
	struct perf_event_mmap_page *page;
};

/**
 * struct pokes - the listener
 * @rings: of struct poke_ring
 * @kept: of StoredPoke. One of no bytes stands for a loss, of as many as its address says.
 * @nr_dropped: how many of the oldest have made room
 * @dropped_until: the time of the last of those
 */
struct pokes {
	GArray *rings;
	GArray *kept;
	uint64_t nr_dropped;
	uint64_t dropped_until;
};

/* Returns an error number if the kernel sends none. The other functions then do nothing. */
int open_pokes(struct pokes *pokes, unsigned int nr_cpus);
void collect_pokes(struct pokes *pokes);
/* Moves those of its time into @snapshot. */
void add_pokes(struct pokes *pokes, StoredSnapshot *snapshot);
void close_pokes(struct pokes *pokes);

#endif /* _POKETRACE_TOOL_POKES_H */
