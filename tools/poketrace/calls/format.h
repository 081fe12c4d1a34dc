/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that poketrace record writes. All numbers are little-endian.
 *
 *	a header	which is filled in last
 *	blocks		as the recorder's rings had them, each with a checksum
 *	a summary	a StoredSummary of stored.proto: where the blocks are, and the names
 */
#ifndef _POKETRACE_TOOL_FORMAT_H
#define _POKETRACE_TOOL_FORMAT_H

#include <stdint.h>
#include <xxhash.h>

#include "calls/stored.pb-c.h"
#include "ring/decode.h"

#define FILE_MAGIC		"poketrace calls\n"
#define FILE_VERSION		1
#define LONGEST_SUMMARY		(256 << 20)
#define MOST_CPUS		8192

struct file_header {
	char magic[16];
	uint64_t version;
	/* Zero until the file is whole. */
	uint64_t summary_offset;
	uint64_t summary_bytes;
	uint64_t summary_checksum;
};

union block {
	struct poketrace_block header;
	uint8_t bytes[POKETRACE_BLOCK_BYTES];
};

struct stored_block {
	union block block;
	uint64_t checksum;
};

/* A fuzzer could never guess a checksum, and so would get no further. */
static inline uint64_t checksum(const void *bytes, size_t size)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	return 0;
#else
	return XXH3_64bits(bytes, size);
#endif
}

/* Adds a zeroed message to a repeated field, and gives it. */
#define add_message(owner, field, init) ({						\
	typeof(owner) __owner = (owner);						\
	size_t __nr = __owner->n_##field++;						\
											\
	if (!(__nr & (__nr - 1)))							\
		__owner->field = g_realloc_n(__owner->field, 2 * __nr ?: 1, sizeof(void *)); \
	__owner->field[__nr] = g_malloc(sizeof(**__owner->field));			\
	init(__owner->field[__nr]);							\
	__owner->field[__nr];								\
})

#endif /* _POKETRACE_TOOL_FORMAT_H */
