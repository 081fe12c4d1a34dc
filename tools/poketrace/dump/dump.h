/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TOOL_DUMP_H
#define _POKETRACE_TOOL_DUMP_H

#include "calls/writer.h"
#include "memory.h"

/**
 * struct dump_wish - which calls to take from a dump
 * @instance: the name of one, or NULL for the likeliest
 * @snapshot: the text of the number of one, or NULL for all
 * @needs_recorder: otherwise a dump with no recorder gives one snapshot, which has only places
 */
struct dump_wish {
	const char *instance;
	const char *snapshot;
	bool needs_recorder;
};

/* Writes the blocks, and fills in the summary. Exits with the cause if it cannot. */
void copy_dump(struct writer *writer, const char *path, const struct dump_wish *wish);

#endif /* _POKETRACE_TOOL_DUMP_H */
