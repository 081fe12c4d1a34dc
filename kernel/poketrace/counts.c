// SPDX-License-Identifier: GPL-2.0
/* Waiting for the calls that are inside a trampoline or the dispatcher to leave. */
#include <linux/delay.h>
#include <linux/panic.h>
#include <linux/smp.h>

#include "counts.h"
#include "lock.h"
#include "reclaim.h"

#define FIRST_NAP_US	20
#define LONGEST_NAP_US	(10 * USEC_PER_MSEC)
#define OOPS_PATIENCE	(5 * HZ)

DEFINE_PER_CPU(struct poketrace_counts[2], poketrace_dispatcher_counts);
unsigned int poketrace_dispatcher_epoch;
static DEFINE_MUTEX(epoch_lock);
static bool dispatcher_was_used;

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

/* True if every call that entered before now has left. */
bool poketrace_counts_meet(poketrace_sum_t sum, void *data)
{
	unsigned long exits = sum(data, true);

	if (exits != sum(data, false))
		return false;
	/*
	 * The call path has no barrier; this IPI stands in for it on every CPU.
	 * Whoever's exit is in the sum has its entry, and all that its callback
	 * did, visible afterwards. Whoever's entry is still not visible starts
	 * late enough to see what the caller changed.
	 */
	kick_all_cpus_sync();
	/* Orders the sum below after the IPI handlers, which it pairs with. */
	smp_mb();
	return exits == sum(data, false);
}

/*
 * A callback may sleep for as long as it likes. Only an oops can kill a task
 * inside one, and then the counts never meet: fall back on the grace periods.
 */
void poketrace_wait_until(bool (*idle)(void *data), void *data)
{
	unsigned long deadline = jiffies + OOPS_PATIENCE;
	unsigned long nap = FIRST_NAP_US;

	while (!idle(data)) {
		if (test_taint(TAINT_DIE) && time_after(jiffies, deadline)) {
			poketrace_wait_for_grace();
			return;
		}
		usleep_range(nap, 2 * nap);
		nap = min_t(unsigned long, 2 * nap, LONGEST_NAP_US);
	}
}

static unsigned long sum_epoch(void *epoch, bool exits)
{
	struct poketrace_counts __percpu *counts;

	counts = &poketrace_dispatcher_counts[*(unsigned int *)epoch];
	return exits ? poketrace_sum_exits(counts) : poketrace_sum_entries(counts);
}

static bool epoch_is_idle(void *epoch)
{
	return poketrace_counts_meet(sum_epoch, epoch);
}

/* Called before the first site is pointed at the dispatcher. */
void poketrace_dispatcher_in_use(void)
{
	WRITE_ONCE(dispatcher_was_used, true);
}

/* Pairs with the counts in poketrace_dispatch(). */
void poketrace_wait_for_dispatcher(void)
{
	unsigned int epoch;

	if (!READ_ONCE(dispatcher_was_used))
		return;

	guard(mutex)(&epoch_lock);
	/* First those who read the epoch before its last change. */
	epoch = !poketrace_dispatcher_epoch;
	poketrace_wait_until(epoch_is_idle, &epoch);
	WRITE_ONCE(poketrace_dispatcher_epoch, epoch);
	epoch = !epoch;
	poketrace_wait_until(epoch_is_idle, &epoch);
}
