// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the calls in trampolines, but only when somebody could be waiting for them.
 *
 * A count has to be atomic here, and two would be a fifth of a call's cost. So a trampoline
 * only links its frame into a list in the PACA. The calls on that list count an entry when
 * their task is switched out or poketrace_arch_sync_counts() interrupts it, and an exit when
 * it goes on. A call that is inside for all of the time between a sum of the exits and a
 * later sum of the entries, with such an interrupt in between, still makes the two differ:
 * it was either running at the interrupt, or switched out at some point before.
 */
#include <linux/poketrace_arch.h>
#include <linux/smp.h>

#include "frame.h"

#define for_each_call(frame, innermost) \
	for (frame = (innermost); frame; frame = *(void **)(frame + OUTER_CALL_SLOT))

/* A trampoline is not freed while a call is inside it, so this lookup cannot fail. */
static struct poketrace_counts __percpu *counts_of(void *frame)
{
	return poketrace_image_at(*(unsigned long *)(frame + BASE_SLOT))->counts;
}

/*
 * This and poketrace_count_exits() need interrupts off. A soft NMI can still come, but leaves the
 * list as it found it.
 */
void poketrace_count_entries(void *innermost)
{
	void *frame;

	for_each_call(frame, innermost)
		poketrace_arch_count(&counts_of(frame)->entries);
}

void poketrace_count_exits(void *innermost)
{
	void *frame;

	for_each_call(frame, innermost)
		poketrace_arch_count(&counts_of(frame)->exits);
}

static void count_interrupted_calls(void *unused)
{
	poketrace_count_entries(get_paca()->poketrace_call);
	poketrace_count_exits(get_paca()->poketrace_call);
}

/* The IPI misses only offline CPUs. Those have paca->ftrace_enabled clear, and trace nothing. */
void poketrace_arch_sync_counts(void)
{
	on_each_cpu(count_interrupted_calls, NULL, true);
}
