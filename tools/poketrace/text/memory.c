// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "memory.h"

#define CHUNK 512

/* @known has a 1 or a 0 for each byte. With @is_whole it has only ones, and reads skip it. */
struct chunk {
	bool is_whole;
	uint8_t bytes[CHUNK];
	uint8_t known[CHUNK];
};

struct memory {
	GHashTable *chunks;
};

struct memory *memory_new(void)
{
	struct memory *memory = g_new(struct memory, 1);

	memory->chunks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return memory;
}

void memory_free(struct memory *memory)
{
	g_hash_table_unref(memory->chunks);
	g_free(memory);
}

static void *key_of(uint64_t addr)
{
	return GSIZE_TO_POINTER(addr / CHUNK);
}

static struct chunk *chunk_at(const struct memory *memory, uint64_t addr)
{
	return g_hash_table_lookup(memory->chunks, key_of(addr));
}

/* How many of @len bytes lie in the chunk of the first. */
static size_t within_chunk(uint64_t addr, size_t len)
{
	return MIN(len, CHUNK - addr % CHUNK);
}

void memory_write(struct memory *memory, uint64_t addr, const uint8_t *bytes, size_t len)
{
	for (size_t step; len; addr += step, bytes += step, len -= step) {
		struct chunk *chunk = chunk_at(memory, addr);

		if (!chunk) {
			chunk = g_new0(struct chunk, 1);
			g_hash_table_insert(memory->chunks, key_of(addr), chunk);
		}
		step = within_chunk(addr, len);
		memcpy(chunk->bytes + addr % CHUNK, bytes, step);
		if (!chunk->is_whole)
			memset(chunk->known + addr % CHUNK, 1, step);
		chunk->is_whole |= step == CHUNK;
	}
}

void memory_forget(struct memory *memory, uint64_t addr, size_t len)
{
	for (size_t step; len; addr += step, len -= step) {
		struct chunk *chunk = chunk_at(memory, addr);

		step = within_chunk(addr, len);
		if (!chunk)
			continue;
		memset(chunk->known + addr % CHUNK, 0, step);
		chunk->is_whole = false;
	}
}

/* How many bytes from @addr on are all known, or all unknown. */
static size_t run_length(const struct memory *memory, uint64_t addr, size_t len, bool known,
			 uint8_t *copy)
{
	size_t done = 0;

	while (done < len) {
		const struct chunk *chunk = chunk_at(memory, addr + done);
		size_t step = within_chunk(addr + done, len - done), at = (addr + done) % CHUNK;
		size_t run = known ? 0 : step;

		if (chunk) {
			const uint8_t *other = known && chunk->is_whole ? NULL :
					       memchr(chunk->known + at, !known, step);

			run = other ? (size_t)(other - chunk->known) - at : step;
			if (copy)
				memcpy(copy + done, chunk->bytes + at, run);
		}
		done += run;
		if (run < step)
			break;
	}
	return done;
}

size_t memory_read(const struct memory *memory, uint64_t addr, uint8_t *bytes, size_t len)
{
	return run_length(memory, addr, len, true, bytes);
}

size_t memory_gap(const struct memory *memory, uint64_t addr, size_t len)
{
	return run_length(memory, addr, len, false, NULL);
}

enum match memory_compare(const struct memory *memory, uint64_t addr, const uint8_t *bytes,
			  size_t len)
{
	enum match match = MATCH_EQUAL;
	uint8_t held[CHUNK];

	for (size_t step; len; addr += step, bytes += step, len -= step) {
		step = memory_read(memory, addr, held, MIN(len, CHUNK));
		if (memcmp(held, bytes, step))
			return MATCH_DIFFERS;
		if (!step) {
			step = memory_gap(memory, addr, len);
			match = MATCH_NOT_KNOWN;
		}
	}
	return match;
}
