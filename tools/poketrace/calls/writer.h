/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a file of calls. Each function exits on an error, and then no file is left. */
#ifndef _POKETRACE_TOOL_WRITER_H
#define _POKETRACE_TOOL_WRITER_H

#include <stdio.h>

#include "format.h"

#define BLOCKS_AT_ONCE	16

/**
 * struct writer - a file in the making
 * @path: what it will be called
 * @is_in_memory: it gets no name
 * @file: its draft
 * @size: of that, so far
 * @nr_records: how many calls and returns its blocks have
 * @summary: the caller fills this in, apart from the extents
 */
struct writer {
	const char *path;
	bool is_in_memory;
	FILE *file;
	uint64_t size;
	uint64_t nr_records;
	StoredSummary summary;
};

/* With no @path, the file is only in memory, and stays open for the caller to read. */
void begin_writing(struct writer *writer, const char *path);
/* Adds up to BLOCKS_AT_ONCE blocks of one CPU to the last snapshot. */
void write_blocks(struct writer *writer, const union block *blocks, size_t nr);
void end_writing(struct writer *writer);

#endif /* _POKETRACE_TOOL_WRITER_H */
