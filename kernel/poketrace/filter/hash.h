/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_HASH_H
#define _POKETRACE_HASH_H

#include "trace.h"

/*
 * This is for a hash from alloc_ftrace_hash(), not for a filter. It is two nested loops, so a break
 * ends only the current bucket.
 */
#define poketrace_for_each_pair(pair, hash)						\
	for (unsigned long __bucket = 0; __bucket < BIT((hash)->size_bits); __bucket++)	\
		hlist_for_each_entry(pair, &(hash)->buckets[__bucket], hlist)

struct ftrace_func_entry *poketrace_hash_find(struct ftrace_hash *hash, unsigned long ip);

#endif /* _POKETRACE_HASH_H */
