// SPDX-License-Identifier: GPL-2.0
/*
 * One ring, as its readers see it. A writer never waits for them. So a reader copies a block, and
 * then looks at the head again, to learn whether the writer had come round to that block.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"

#define FLAGS	(GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* @blocks are all zeros by the time that the ring is written or read. */
struct poketrace_ring *poketrace_ring_borrow(void *blocks, unsigned long nr_blocks, int cpu)
{
	struct poketrace_ring *ring = kmalloc_node(sizeof(*ring), FLAGS, cpu_to_node(cpu));
	static atomic64_t last_id;

	if (!ring)
		return NULL;
	ring->blocks = blocks;
	ring->nr_blocks = nr_blocks;
	ring->is_borrowed = true;
	ring->id = atomic64_inc_return(&last_id);
	/* Block 0 is all zeros, and stands for "no records so far". */
	ring->oldest = 1;
	return ring;
}

struct poketrace_ring *poketrace_ring_alloc(unsigned long nr_blocks, int cpu)
{
	struct poketrace_ring *ring;
	void *blocks;

	/* Asking for more would make other tasks run out of memory, before it failed. */
	if (si_mem_available() < nr_blocks * POKETRACE_BLOCK_BYTES / PAGE_SIZE ||
	    nr_blocks > UINT_MAX)
		return NULL;
	blocks = __vmalloc_node(nr_blocks * POKETRACE_BLOCK_BYTES, 1, FLAGS, cpu_to_node(cpu),
				__builtin_return_address(0));
	ring = blocks ? poketrace_ring_borrow(blocks, nr_blocks, cpu) : NULL;
	if (ring)
		ring->is_borrowed = false;
	else
		vfree(blocks);
	return ring;
}

void poketrace_ring_free(struct poketrace_ring *ring)
{
	if (ring && !ring->is_borrowed)
		vfree(ring->blocks);
	kfree(ring);
}

static u64 head_of(const struct poketrace_ring *ring)
{
	/*
	 * Pairs with the barrier in poketrace_arch_commit(), or a new block could seem to be old.
	 */
	return smp_load_acquire(&ring->head);
}

/* Did the writer stay away from block @number throughout the caller's reads of it? */
static bool is_intact(const struct poketrace_ring *ring, u64 number)
{
	/* Finish those reads first. The writer moves the head before it overwrites a block. */
	smp_rmb();
	return READ_ONCE(ring->head) - number <= ring->nr_blocks - 2;
}

struct poketrace_ring_end poketrace_ring_end(const struct poketrace_ring *ring)
{
	struct poketrace_ring_end end = { .id = ring->id };
	const struct poketrace_block *block;

	do {
		end.head = head_of(ring);
		block = poketrace_ring_block(ring, end.head);
		end.fill = READ_ONCE(block->fill);
		end.records = READ_ONCE(block->first) + end.fill / POKETRACE_FILL_ONE_RECORD;
	} while (!is_intact(ring, end.head));
	/* Read the fill before the cells that it covers. */
	smp_rmb();
	return end;
}

static void do_nothing(void *unused) { }

/*
 * Call this between taking a ring's end and reading up to it. The fast path has no barrier before
 * its commit, so where stores can pass each other, the last cells may not be visible until then.
 */
void poketrace_ring_settle(int cpu)
{
	if (!POKETRACE_ARCH_ORDERS_STORES)
		smp_call_function_single(cpu, do_nothing, NULL, true);
}

/* Copies block @number, as it was at @end. Returns false if it has been overwritten. */
bool poketrace_ring_read(const struct poketrace_ring *ring, const struct poketrace_ring_end *end,
			 u64 number, struct poketrace_block *to)
{
	const void *from = poketrace_ring_block(ring, number);
	unsigned int bytes;

	memcpy((void *)to, from, POKETRACE_BLOCK_BYTES);
	if (!is_intact(ring, number))
		return false;
	if (number == end->head)
		to->fill = end->fill;
	/* The rest is from an earlier lap, which the user may have cleared. */
	bytes = to->fill & POKETRACE_FILL_BYTES;
	memset((void *)to + bytes, 0, POKETRACE_BLOCK_BYTES - bytes);
	return true;
}

/* Returns the number of the oldest record that the ring still has, or of the next that it gets. */
u64 poketrace_ring_first_record(const struct poketrace_ring *ring)
{
	u64 head, oldest, first;

	do {
		head = head_of(ring);
		oldest = poketrace_ring_oldest(ring, head);
		if (oldest > head)
			return ring->tail;
		first = READ_ONCE(poketrace_ring_block(ring, oldest)->first);
	} while (!is_intact(ring, oldest));
	return first;
}

/*
 * Gives the new ring @to the latest blocks of @from, up to @end. The writer can go on meanwhile, so
 * this starts with the newest block, and stops where it meets the writer.
 */
void poketrace_ring_copy(struct poketrace_ring *to, const struct poketrace_ring *from,
			 const struct poketrace_ring_end *end)
{
	u64 oldest = max(poketrace_ring_oldest(from, end->head),
			 poketrace_ring_oldest(to, end->head));
	struct poketrace_block *head = poketrace_ring_block(to, end->head);

	to->id = from->id;
	to->head = end->head;
	for (to->oldest = end->head + 1; to->oldest > oldest; to->oldest--) {
		if (!poketrace_ring_read(from, end, to->oldest - 1,
					 poketrace_ring_block(to, to->oldest - 1)))
			break;
	}
	/* Even if no block is left, the next one goes on counting from this. */
	if (to->oldest > end->head)
		*head = (struct poketrace_block) { .first = end->records };
}

/* The caller has stopped the writer, and holds the part's lock. */
void poketrace_ring_clear(struct poketrace_ring *ring)
{
	struct poketrace_ring_end end = poketrace_ring_end(ring);

	WRITE_ONCE(ring->oldest, end.head + 1);
	WRITE_ONCE(ring->tail, end.records);
	ring->lost = 0;
	ring->untold = 0;
	local_set(&ring->dropped, 0);
}
