// SPDX-License-Identifier: GPL-2.0
/* Waiting for the dispatcher to let go of chains and clients. */
#include "peek.h"

DEFINE_PER_CPU(unsigned long, poketrace_peeks);

static bool has_ended(unsigned long before, unsigned long now)
{
	return !(now & POKETRACE_PEEK_DEPTH) || (now ^ before) & ~POKETRACE_PEEK_DEPTH;
}

/* Afterwards, every peek sees what the caller changed before. */
void poketrace_wait_for_peeks(void)
{
	int cpu;

	/* Pairs with poketrace_peek_begin(). Without it, a peek could hide in a store buffer. */
	smp_mb();
	/* A CPU runs traced code before it is online. */
	for_each_possible_cpu(cpu) {
		unsigned long *peeks = per_cpu_ptr(&poketrace_peeks, cpu);
		unsigned long before = READ_ONCE(*peeks);

		while (!has_ended(before, READ_ONCE(*peeks)))
			cpu_relax();
	}
	/* Pairs with poketrace_peek_end(): the caller's frees and sums come after the peeks. */
	smp_mb();
}
