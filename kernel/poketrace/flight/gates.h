/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GATES_H
#define _POKETRACE_GATES_H

#include <linux/poketrace_gates.h>

#include "flight.h"

/* The blocks to which a gate points when it is not open. They differ in what the slow path does. */
enum poketrace_shut {
	/* Anything may have changed, so read the settings and write a context cell. */
	POKETRACE_GATE_SHUT,
	/* The writer's state still holds, but the CPU may be at another level of interrupt. */
	POKETRACE_GATE_PAUSED,
	/* Nothing is to be recorded. The fast path returns at once. */
	POKETRACE_GATE_OFF,
	/* The slow path is at work. It has to start again if anyone replaces this. */
	POKETRACE_GATE_BUSY,
	POKETRACE_WAYS_TO_SHUT
};

extern struct poketrace_block poketrace_shut_blocks[POKETRACE_WAYS_TO_SHUT];

static __always_inline struct poketrace_block *poketrace_gate_for(enum poketrace_shut way)
{
	return &poketrace_shut_blocks[way];
}

static __always_inline bool poketrace_gate_is_open(const struct poketrace_block *gate)
{
	return (unsigned long)gate - (unsigned long)poketrace_shut_blocks >=
	       sizeof(poketrace_shut_blocks);
}

bool poketrace_is_writing(void);
void poketrace_shut_gates(unsigned int slot, int cpu);
void poketrace_wait_for_writers(unsigned int slot);
void poketrace_occupy_slot(struct poketrace_flight *flight);
void poketrace_vacate_slot(struct poketrace_flight *flight);

#endif /* _POKETRACE_GATES_H */
