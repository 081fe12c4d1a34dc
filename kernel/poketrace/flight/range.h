/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reserved memory of a persistent instance, once a recorder has run there:
 *
 *	| Linux's own buffer | names of modules | the ring of each CPU | struct poketrace_range |
 *	      a quarter           an eighth             the rest              one block
 *
 * Until then Linux's buffer has all of it. The next boot finds our structure at the end, and so
 * knows how much Linux's buffer had. That boot can trust nothing in this memory.
 */
#ifndef _POKETRACE_RANGE_H
#define _POKETRACE_RANGE_H

#include <linux/buildid.h>
#include <linux/jhash.h>

#include "flight.h"

/**
 * struct poketrace_range - the last block of the memory
 * @magic: says that the memory is divided as above
 * @version: of the layout. It and @magic stay where they are in every version.
 * @bytes: the size of the whole memory
 * @nr_cpus: how many rings there are
 * @has_calls: a recorder is running, or was when its boot ended
 * @text: where that boot had _stext
 * @build_id: that of its vmlinux
 * @ending: the crash that stopped it, if any
 */
struct poketrace_range {
	u64 magic;
	u64 version;
	u64 bytes;
	u32 nr_cpus;
	u32 has_calls;
	u64 text;
	u8 build_id[BUILD_ID_SIZE_MAX];
	struct poketrace_ending ending;
};

/**
 * struct poketrace_kept_names - the texts of modules that a ring's calls can be in
 * @hash: of all that follows. A reset can come in the middle of a change.
 * @first_known_epoch: texts that went before this epoch are missing
 * @bytes: of @texts
 * @texts: each a struct poketrace_names, the oldest first
 */
struct poketrace_kept_names {
	u32 hash;
	u32 first_known_epoch;
	u64 bytes;
	u64 texts[];
};

static inline u32 poketrace_hash_names(const struct poketrace_kept_names *names)
{
	return jhash2(&names->first_known_epoch,
		      (sizeof(*names) - sizeof(names->hash) + names->bytes) / sizeof(u32), 0);
}

struct poketrace_kept_names *poketrace_range_names(const struct trace_array *tr);
size_t poketrace_range_names_room(const struct trace_array *tr);
unsigned long poketrace_range_nr_blocks(const struct trace_array *tr, unsigned int nr_cpus);
void *poketrace_range_blocks(const struct trace_array *tr, unsigned int nr_cpus, int cpu);

struct poketrace_range *poketrace_range_at(const struct trace_array *tr);
struct poketrace_range *poketrace_range_found(const struct trace_array *tr);
bool poketrace_range_is_large_enough(const struct trace_array *tr);
int poketrace_range_divide(struct trace_array *tr);
void poketrace_range_begin(struct trace_array *tr);
bool poketrace_range_is_of_this_build(const struct poketrace_range *range);

#endif /* _POKETRACE_RANGE_H */
