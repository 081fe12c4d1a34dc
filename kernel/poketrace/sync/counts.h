/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many calls have entered some code, and how many have left it. A call can leave on
 * another CPU than it entered on, so only sums mean anything. Neither the counting nor
 * these sums have a barrier: whoever compares them has to supply the ordering.
 */
#ifndef _POKETRACE_COUNTS_H
#define _POKETRACE_COUNTS_H

#include <linux/poketrace_arch.h>

/* Both need ftrace_lock. */
struct poketrace_counts __percpu *poketrace_counts_alloc(void);
void poketrace_counts_free(struct poketrace_counts __percpu *counts);

static inline unsigned long poketrace_sum(unsigned long __percpu *count)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(count, cpu));
	return sum;
}

static inline unsigned long poketrace_sum_entries(struct poketrace_counts __percpu *counts)
{
	return poketrace_sum(&counts->entries);
}

static inline unsigned long poketrace_sum_exits(struct poketrace_counts __percpu *counts)
{
	return poketrace_sum(&counts->exits);
}

#endif /* _POKETRACE_COUNTS_H */
