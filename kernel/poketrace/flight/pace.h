/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PACE_H
#define _POKETRACE_PACE_H

#include "flight.h"

/* Where readers of raw rings wait. There is one for all, since a ring can go at any time. */
extern wait_queue_head_t poketrace_raw_readers;

/* Is it worth waking a reader whose next block is number @next? */
static inline bool poketrace_ring_is_filling(const struct poketrace_ring *ring, u64 next)
{
	return READ_ONCE(ring->head) > next + ring->nr_blocks / 4;
}

void poketrace_pace_writer(struct poketrace_flight *flight, const struct poketrace_ring *ring);
void poketrace_pace_reader(struct poketrace_flight *flight, struct poketrace_ring *ring, int cpu,
			   u64 next);
void poketrace_pace_end(const struct poketrace_flight *flight);

#endif /* _POKETRACE_PACE_H */
