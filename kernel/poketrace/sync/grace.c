// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for readers that have preemption off. RCU alone will not always do, because traced
 * code also runs where RCU is not watching: on a CPU that is coming up or going down, and on
 * some architectures on the way into and out of idle.
 *
 * A real-time task may keep its CPU for ever. So nothing here waits for an ordinary task to run
 * on a given CPU, as work_on_cpu() and synchronize_rcu_tasks_rude() do. They would hold the
 * hotplug lock meanwhile, and so hang hotplug, static keys and the module loader.
 */
#include <linux/cpu.h>
#include <linux/rcupdate.h>
#include <linux/stop_machine.h>

#include "grace.h"
#include "lock.h"

/* Odd while a site is traced. It grows at each start and at each end. */
static unsigned long period;
/* A period without tracing in which every CPU has scheduled, and so has left all traced calls. */
static unsigned long quiet_period;

void poketrace_tracing_starts_or_ends(void)
{
	lockdep_assert_held(&ftrace_lock);
	/* Pairs with the acquire below, which must not count a period whose sites are patched. */
	smp_store_release(&period, period + 1);
}

/*
 * For a CPU that was on its way up or down when the caller's wait passed it by. Hotplug holds
 * this lock until that CPU has either scheduled or stopped.
 */
static void wait_for_hotplug(void)
{
	cpus_read_lock();
	cpus_read_unlock();
}

static int do_nothing(void *unused)
{
	return 0;
}

/* A rude grace period. A CPU's stopper thread outranks every other task, and needs no memory. */
void poketrace_make_all_cpus_schedule(void)
{
	/* Pairs with the release above. */
	unsigned long now = smp_load_acquire(&period);
	int cpu;

	for_each_online_cpu(cpu) {
		/* A CPU on which this task has just run is in no earlier section. */
		if (cpu != raw_smp_processor_id())
			stop_one_cpu(cpu, do_nothing, NULL);
	}
	wait_for_hotplug();
	if (now % 2 == 0)
		WRITE_ONCE(quiet_period, now);
}

void poketrace_wait_for_readers(void)
{
	/* With ARCH_WANTS_NO_INSTR, no function that an idle CPU runs unwatched can be traced. */
	if (!IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR) &&
	    READ_ONCE(period) != READ_ONCE(quiet_period)) {
		poketrace_make_all_cpus_schedule();
	} else {
		synchronize_rcu();
		wait_for_hotplug();
	}
}
