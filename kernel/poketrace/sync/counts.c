// SPDX-License-Identifier: GPL-2.0
/*
 * Per-CPU counts, taken from the allocator in blocks. Once its first chunk is full, each call
 * of alloc_percpu() costs more than all the rest of making a trampoline.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "counts.h"
#include "lock.h"

#define BLOCK_BYTES	(BITS_PER_LONG * sizeof(struct poketrace_counts))

struct block {
	struct hlist_node by_address;
	struct list_head with_room;
	/* The array is aligned to its size, so key_of() gives one key for all of its elements. */
	struct poketrace_counts __percpu *counts;
	unsigned long used;
};

static DEFINE_HASHTABLE(by_address, 6);
static LIST_HEAD(with_room);

static unsigned long key_of(struct poketrace_counts __percpu *counts)
{
	return (__force unsigned long)counts / BLOCK_BYTES;
}

static struct block *add_block(void)
{
	struct block *block __free(kfree) = kzalloc_obj(*block, GFP_KERNEL | __GFP_NOWARN);

	if (!block)
		return NULL;
	block->counts = __alloc_percpu_gfp(BLOCK_BYTES, BLOCK_BYTES, GFP_KERNEL | __GFP_NOWARN);
	if (!block->counts)
		return NULL;
	hash_add(by_address, &block->by_address, key_of(block->counts));
	list_add(&block->with_room, &with_room);
	return no_free_ptr(block);
}

/* Returns zeroed counts, or NULL if there is no memory. */
struct poketrace_counts __percpu *poketrace_counts_alloc(void)
{
	struct block *block = list_first_entry_or_null(&with_room, typeof(*block), with_room);
	unsigned int slot;
	int cpu;

	lockdep_assert_held(&ftrace_lock);
	block = block ?: add_block();
	if (!block)
		return NULL;
	slot = ffz(block->used);
	block->used |= BIT(slot);
	if (block->used == ULONG_MAX)
		list_del_init(&block->with_room);
	for_each_possible_cpu(cpu)
		*per_cpu_ptr(block->counts + slot, cpu) = (struct poketrace_counts) {};
	return block->counts + slot;
}

static void give_back(struct block *block, unsigned int slot)
{
	block->used &= ~BIT(slot);
	if (list_empty(&block->with_room))
		list_add(&block->with_room, &with_room);
	/*
	 * Keep an empty block if it is the only one with room. Otherwise a loop of attach and
	 * detach could allocate and free a block each time.
	 */
	if (block->used || list_is_singular(&with_room))
		return;
	list_del(&block->with_room);
	hash_del(&block->by_address);
	free_percpu(block->counts);
	kfree(block);
}

void poketrace_counts_free(struct poketrace_counts __percpu *counts)
{
	struct block *block;

	lockdep_assert_held(&ftrace_lock);
	if (!counts)
		return;
	hash_for_each_possible(by_address, block, by_address, key_of(counts)) {
		if (key_of(block->counts) == key_of(counts)) {
			give_back(block, counts - block->counts);
			return;
		}
	}
	WARN_ON_ONCE(1);
}
