// SPDX-License-Identifier: GPL-2.0
/* How many calls have entered some code, and how many have left it. */
#include "counts.h"

unsigned long poketrace_sum_entries(struct poketrace_counts __percpu *counts)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(counts, cpu)->entries);
	return sum;
}

unsigned long poketrace_sum_exits(struct poketrace_counts __percpu *counts)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(counts, cpu)->exits);
	return sum;
}
