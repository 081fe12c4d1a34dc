/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RING_H
#define _POKETRACE_RING_H

#include "flight.h"

/* One block is being filled and one is being prepared, so this leaves one that is full. */
#define POKETRACE_FEWEST_BLOCKS	3

/* How far a ring had been written at one moment. */
struct poketrace_ring_end {
	u64 id;
	u64 head;
	u64 records;
	u32 fill;
};

static __always_inline struct poketrace_block *
poketrace_ring_block(const struct poketrace_ring *ring, u64 number)
{
	return ring->blocks + number % ring->nr_blocks * POKETRACE_BLOCK_BYTES;
}

/* The number of the oldest block that can be read while @head is being filled. */
static __always_inline u64 poketrace_ring_oldest(const struct poketrace_ring *ring, u64 head)
{
	return max(READ_ONCE(ring->oldest), head - min_t(u64, head, ring->nr_blocks - 2));
}

struct poketrace_ring *poketrace_ring_alloc(unsigned long nr_blocks, int cpu);
struct poketrace_ring *poketrace_ring_borrow(void *blocks, unsigned long nr_blocks, int cpu);
void poketrace_ring_free(struct poketrace_ring *ring);
struct poketrace_ring_end poketrace_ring_end(const struct poketrace_ring *ring);
void poketrace_ring_settle(int cpu);
bool poketrace_ring_read(const struct poketrace_ring *ring, const struct poketrace_ring_end *end,
			 u64 number, struct poketrace_block *to);
u64 poketrace_ring_first_record(const struct poketrace_ring *ring);
void poketrace_ring_copy(struct poketrace_ring *to, const struct poketrace_ring *from,
			 const struct poketrace_ring_end *end);
void poketrace_ring_clear(struct poketrace_ring *ring);

#endif /* _POKETRACE_RING_H */
