/* SPDX-License-Identifier: GPL-2.0 */
/* The records of one snapshot: a stream for each CPU, and the order in which to take them. */
#ifndef _POKETRACE_TOOL_STREAM_H
#define _POKETRACE_TOOL_STREAM_H

#include "reader.h"

/**
 * struct stream - one CPU's records
 * @record: the one at hand
 * @kind: of that
 * @cpu: whose they are
 * @task: for the model
 * @name: for the model: the name cell that it saw last in this block
 * @has_gap: blocks are missing just before this record. The reader clears it.
 * @lost: how many records those had. The reader clears it too.
 * @has_begun: it is known which block has to come next
 * @next_block: the number of that block
 * @blocks: where they come from
 */
struct stream {
	struct poketrace_decoder record;
	enum poketrace_decoded kind;
	unsigned int cpu;
	struct task *task;
	const char *name;
	bool has_gap;
	uint64_t lost;
	bool has_begun;
	uint64_t next_block;
	struct block_reader blocks;
};

/**
 * struct streams - all CPUs of a snapshot
 * @all: of struct stream
 * @heap: those that have a record at hand. The first has the earliest.
 * @nr_left: how many those are
 */
struct streams {
	GPtrArray *all;
	struct stream **heap;
	size_t nr_left;
};

/* Brings each stream to its first record of the snapshot's time. */
void open_streams(struct streams *streams, const struct call_file *file,
		  const StoredSnapshot *snapshot);
/* Returns how many blocks were damaged. */
uint64_t close_streams(struct streams *streams);
/* The time of the earliest record of all streams but the first. */
uint64_t time_of_others(const struct streams *streams);
/* Call this when the first stream has moved on. */
void reorder_streams(struct streams *streams, bool first_has_ended);

bool turn_block(struct stream *stream);

/* Returns false at the end. */
static inline bool advance(struct stream *stream)
{
	stream->kind = poketrace_decode(&stream->record);
	return stream->kind < POKETRACE_DECODED_END || turn_block(stream);
}

#endif /* _POKETRACE_TOOL_STREAM_H */
