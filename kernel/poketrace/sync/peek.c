// SPDX-License-Identifier: GPL-2.0
/* Waiting for the dispatcher to let go of chains and clients. */
#include "peek.h"

DEFINE_PER_CPU(unsigned long, poketrace_peeks);

static bool has_ended(unsigned long before, unsigned long now)
{
	return !(now & POKETRACE_PEEK_DEPTH) || (now ^ before) & ~POKETRACE_PEEK_DEPTH;
}

/* Waits for the peeks that are under way. Every later one sees what the caller has changed. */
void poketrace_wait_for_peeks(void)
{
	int cpu;

	/*
	 * Pairs with poketrace_peek_begin(). Without it, our change could still be in a store
	 * buffer when we find a CPU not peeking, and its next peek would follow the old chain.
	 */
	smp_mb();
	/* Include the offline CPUs, because a CPU runs traced code before it is marked online. */
	for_each_possible_cpu(cpu) {
		unsigned long *peeks = per_cpu_ptr(&poketrace_peeks, cpu);
		unsigned long before = READ_ONCE(*peeks);

		while (!has_ended(before, READ_ONCE(*peeks)))
			cpu_relax();
	}
	/*
	 * Pairs with poketrace_peek_end(). Without it, the caller could free a chain that a peek is
	 * still reading, or sum the entries without one that a peek has counted.
	 */
	smp_mb();
}
