/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The dispatcher reads chains and clients only in a peek: a few instructions with
 * preemption off, and no callback among them. So a writer can wait for all peeks
 * on the spot, even under ftrace_lock, and needs no grace period to free a chain.
 *
 *	dispatcher			writer
 *	marks its CPU as peeking	takes the chain off its last site
 *	smp_mb()			smp_mb()
 *	reads the site's chain		reads each CPU's mark, and waits
 *	clears the mark (release)	smp_mb(), and frees the chain
 *
 * With the first pair of barriers, either the writer sees the mark or the dispatcher
 * sees the new chain. Without either one, that side's store can wait in a store buffer,
 * and the dispatcher follows a chain that is being freed. The second pair keeps the
 * dispatcher's reads before the free.
 *
 * RCU and SRCU will not do: a peek may run in an NMI, with RCU not watching or
 * with the MMU off, and must call nothing that can be traced.
 */
#ifndef _POKETRACE_PEEK_H
#define _POKETRACE_PEEK_H

#include <linux/percpu.h>
#include <linux/preempt.h>

/*
 * The low bits are how deeply this CPU's peeks are nested, and the rest count the
 * outermost ones that have ended. A peek in an interrupt restores the depth, so
 * the word needs no atomic update.
 */
DECLARE_PER_CPU(unsigned long, poketrace_peeks);

#define POKETRACE_PEEK_DEPTH	0xffUL

static __always_inline void poketrace_peek_begin(void)
{
	unsigned long *peeks;

	preempt_disable_notrace();
	peeks = raw_cpu_ptr(&poketrace_peeks);
	WRITE_ONCE(*peeks, READ_ONCE(*peeks) + 1);
	/*
	 * Pairs with the first barrier in poketrace_wait_for_peeks(). Either the writer sees this
	 * peek and waits, or this peek sees the site's new chain.
	 */
	smp_mb();
}

static __always_inline void poketrace_peek_end(void)
{
	unsigned long *peeks = raw_cpu_ptr(&poketrace_peeks);
	unsigned long next = READ_ONCE(*peeks) - 1;

	if (!(next & POKETRACE_PEEK_DEPTH))
		next += POKETRACE_PEEK_DEPTH + 1;
	/*
	 * Pairs with the last barrier in poketrace_wait_for_peeks(). Once the writer sees this
	 * store, it may free the chain that the peek read, and sum the entry that it counted.
	 */
	smp_store_release(peeks, next);
	preempt_enable_notrace();
}

void poketrace_wait_for_peeks(void);

#endif /* _POKETRACE_PEEK_H */
