/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a file of calls. Nothing in it is trusted, and only its summary is kept in memory. */
#ifndef _POKETRACE_TOOL_READER_H
#define _POKETRACE_TOOL_READER_H

#include <glib.h>

#include "format.h"

struct call_file {
	int fd;
	StoredSummary *summary;
};

/* Does @path begin as a file of calls does? */
bool is_call_file(const char *path);
/* Exits unless @path has a sound header and summary. */
struct call_file *open_call_file(const char *path);
/* Takes @fd over. If the file is not sound, returns NULL, and the rest of a sentence in *@why. */
struct call_file *call_file_from(int fd, char **why);
void close_call_file(struct call_file *file);

/**
 * struct block_reader - the blocks that one CPU has in one snapshot
 * @file: where they are
 * @extents: of StoredExtent, in order
 * @extent: the index of the one being read
 * @done: how many of its blocks have been fetched
 * @fetched: the last of those
 * @nr_fetched: how many they are
 * @next: the index of the next of them
 * @nr_damaged: how many blocks were passed over so far
 */
struct block_reader {
	const struct call_file *file;
	GPtrArray *extents;
	size_t extent;
	uint64_t done;
	struct stored_block *fetched;
	size_t nr_fetched;
	size_t next;
	uint64_t nr_damaged;
};

/* Returns the next block whose checksum is right, or NULL. It lasts until the next call. */
const struct poketrace_block *read_block(struct block_reader *reader);
void clear_block_reader(struct block_reader *reader);

#endif /* _POKETRACE_TOOL_READER_H */
