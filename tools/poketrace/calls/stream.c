// SPDX-License-Identifier: GPL-2.0
#include "stream.h"

/* Goes to the first record of the next block that has one. Returns false if there is none. */
bool turn_block(struct stream *stream)
{
	struct poketrace_decoder *record = &stream->record;
	const bool lacks_returns = stream->blocks.file->summary->lacks_returns;
	uint64_t expected = record->next_number;
	const struct poketrace_block *block;

	for (;;) {
		stream->has_gap |= stream->kind == POKETRACE_DECODED_DAMAGE;
		stream->blocks.nr_damaged += stream->kind == POKETRACE_DECODED_DAMAGE;
		block = read_block(&stream->blocks);
		if (!block)
			return false;
		stream->kind = POKETRACE_DECODED_DAMAGE;
		if (poketrace_decoder_start(record, block) ||
		    !(block->flags & POKETRACE_BLOCK_GRAPH) != lacks_returns)
			continue;
		if (stream->has_begun) {
			stream->has_gap |= block->number != stream->next_block ||
					   block->first > expected;
			stream->lost += block->first - MIN(block->first, expected);
		}
		stream->has_begun = true;
		stream->next_block = block->number + 1;
		stream->name = NULL;
		expected = block->first;
		stream->kind = poketrace_decode(record);
		if (stream->kind < POKETRACE_DECODED_END)
			return true;
	}
}

static void sift_down(struct streams *streams, size_t at)
{
	struct stream **heap = streams->heap, *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < streams->nr_left; at = child) {
		child += child + 1 < streams->nr_left &&
			 heap[child + 1]->record.time < heap[child]->record.time;
		if (moving->record.time <= heap[child]->record.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static bool begin_stream(struct stream *stream, uint64_t since)
{
	bool has_record = turn_block(stream);

	while (has_record && stream->record.time < since)
		has_record = advance(stream);
	return has_record;
}

void open_streams(struct streams *streams, const struct call_file *file,
		  const StoredSnapshot *snapshot)
{
	g_autoptr(GHashTable) by_cpu = g_hash_table_new(NULL, NULL);
	struct stream *stream;

	*streams = (struct streams) { g_ptr_array_new_with_free_func(g_free) };
	for (size_t i = 0; i < snapshot->n_extents; i++) {
		StoredExtent *extent = snapshot->extents[i];

		if (!extent->blocks)
			continue;
		stream = g_hash_table_lookup(by_cpu, GUINT_TO_POINTER(extent->cpu));
		if (!stream) {
			stream = g_new0(struct stream, 1);
			stream->cpu = extent->cpu;
			stream->blocks = (struct block_reader) { file, g_ptr_array_new() };
			/* A ring's first block has the number 1. */
			stream->has_begun = file->summary->is_whole;
			stream->next_block = 1;
			g_hash_table_insert(by_cpu, GUINT_TO_POINTER(extent->cpu), stream);
			g_ptr_array_add(streams->all, stream);
		}
		g_ptr_array_add(stream->blocks.extents, extent);
	}
	streams->heap = g_new(struct stream *, streams->all->len);
	for (size_t i = 0; i < streams->all->len; i++) {
		if (begin_stream(streams->all->pdata[i], snapshot->since))
			streams->heap[streams->nr_left++] = streams->all->pdata[i];
	}
	for (size_t at = streams->nr_left / 2; at--;)
		sift_down(streams, at);
}

uint64_t close_streams(struct streams *streams)
{
	uint64_t nr_damaged = 0;

	for (size_t i = 0; i < streams->all->len; i++) {
		struct stream *stream = streams->all->pdata[i];

		nr_damaged += stream->blocks.nr_damaged;
		clear_block_reader(&stream->blocks);
	}
	g_ptr_array_unref(streams->all);
	g_free(streams->heap);
	return nr_damaged;
}

uint64_t time_of_others(const struct streams *streams)
{
	uint64_t time = UINT64_MAX;

	for (size_t i = 1; i < MIN(streams->nr_left, 3); i++)
		time = MIN(time, streams->heap[i]->record.time);
	return time;
}

void reorder_streams(struct streams *streams, bool first_has_ended)
{
	if (first_has_ended)
		streams->heap[0] = streams->heap[--streams->nr_left];
	if (streams->nr_left)
		sift_down(streams, 0);
}
