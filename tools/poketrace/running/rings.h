/* SPDX-License-Identifier: GPL-2.0 */
/* Copies a session's rings into a file of calls. */
#ifndef _POKETRACE_TOOL_RINGS_H
#define _POKETRACE_TOOL_RINGS_H

#include "calls/writer.h"
#include "session.h"

/**
 * struct ring - one CPU's raw file
 * @fd: the open file
 * @has_last: a block has been read
 * @began: if older blocks were overwritten, the time of the first one read, and otherwise zero
 * @nr_lost: the records that were overwritten
 * @last: the last block read. It may yet grow, so it is written only when the next one comes.
 */
struct ring {
	int fd;
	bool has_last;
	uint64_t began;
	uint64_t nr_lost;
	union block last;
};

/* How many CPUs the kernel can have. */
unsigned int count_cpus(const struct session *session);
void open_ring(struct ring *ring, const struct session *session, unsigned int cpu,
	       bool of_snapshot);
/* Copies some of what is new, but no block that ends before @since. True if there is more. */
bool copy_ring(struct ring *ring, struct writer *writer, uint64_t since);
/* The ring stands still. Copies the rest, and closes it. */
void finish_ring(struct ring *ring, struct writer *writer, uint64_t since);

/* The time from which all CPUs still have their calls, or zero if none has overwritten any. */
uint64_t history_start(const struct session *session, unsigned int nr_cpus);

#endif /* _POKETRACE_TOOL_RINGS_H */
