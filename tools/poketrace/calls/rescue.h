/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a snapshot of rings that poketrace record did not set up, and of which it knows nothing. */
#ifndef _POKETRACE_TOOL_RESCUE_H
#define _POKETRACE_TOOL_RESCUE_H

#include <linux/poketrace_dump.h>

#include "writer.h"

/**
 * struct rescue - a snapshot in the making
 * @writer: its file
 * @snapshot: itself
 * @waiting: blocks of one CPU that have yet to be written
 * @nr_waiting: how many those are
 * @last: the header of the last block that was added, or zeros
 * @has_switches: a block has had a cell for a context switch
 */
struct rescue {
	struct writer *writer;
	StoredSnapshot *snapshot;
	union block waiting[BLOCKS_AT_ONCE];
	size_t nr_waiting;
	struct poketrace_block last;
	bool has_switches;
};

void begin_rescue(struct rescue *rescue, struct writer *writer);
/* The blocks of a CPU come together, and in order. Exits if their format is not ours. */
void rescue_block(struct rescue *rescue, const union block *block);
/* @ending may hold anything. */
void end_rescue(struct rescue *rescue, const struct poketrace_ending *ending);

#endif /* _POKETRACE_TOOL_RESCUE_H */
