// SPDX-License-Identifier: GPL-2.0
/*
 * The container in which BPF passes pairs of a site and a direct target. Its owner
 * serialises all use of it, and the engine keeps no pointer into it.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "hash.h"

struct ftrace_hash *alloc_ftrace_hash(int size_bits)
{
	struct {
		struct ftrace_hash hash;
		struct hlist_head buckets[];
	} *whole;

	whole = kvzalloc(struct_size(whole, buckets, BIT(size_bits)), GFP_KERNEL);
	if (!whole)
		return NULL;
	whole->hash = (struct ftrace_hash) { .size_bits = size_bits, .buckets = whole->buckets };
	return &whole->hash;
}

static struct hlist_head *bucket_of(struct ftrace_hash *hash, unsigned long ip)
{
	return hash->buckets + (hash->size_bits ? hash_long(ip, hash->size_bits) : 0);
}

struct ftrace_func_entry *poketrace_hash_find(struct ftrace_hash *hash, unsigned long ip)
{
	struct ftrace_func_entry *pair;

	hlist_for_each_entry(pair, bucket_of(hash, ip), hlist) {
		if (pair->ip == ip)
			break;
	}
	return pair;
}

unsigned long ftrace_hash_count(struct ftrace_hash *hash)
{
	return hash ? hash->count : 0;
}

/* @entry still belongs to the caller, who takes it back with ftrace_hash_remove(). */
void add_ftrace_hash_entry(struct ftrace_hash *hash, struct ftrace_func_entry *entry)
{
	hlist_add_head(&entry->hlist, bucket_of(hash, entry->ip));
	hash->count++;
}

void ftrace_hash_remove(struct ftrace_hash *hash)
{
	if (ftrace_hash_count(hash)) {
		memset(hash->buckets, 0, sizeof(*hash->buckets) << hash->size_bits);
		hash->count = 0;
	}
}

/* The new entry belongs to @hash, and free_ftrace_hash() frees it. */
struct ftrace_func_entry *add_ftrace_hash_entry_direct(struct ftrace_hash *hash, unsigned long ip,
						       unsigned long direct)
{
	const struct ftrace_func_entry pair = { .ip = ip, .direct = direct };
	struct ftrace_func_entry *copy = kmemdup(&pair, sizeof(pair), GFP_KERNEL);

	if (copy)
		add_ftrace_hash_entry(hash, copy);
	return copy;
}

void free_ftrace_hash(struct ftrace_hash *hash)
{
	struct ftrace_func_entry *pair;
	struct hlist_node *next;

	for (unsigned long bucket = 0; ftrace_hash_count(hash); bucket++) {
		hlist_for_each_entry_safe(pair, next, &hash->buckets[bucket], hlist) {
			hash->count--;
			kfree(pair);
		}
	}
	kvfree(hash);
}
