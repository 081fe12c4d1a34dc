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

/* This grows by one whenever tracing starts or ends, so it is odd while any site is traced. */
static unsigned long period;
/*
 * The latest even value of period during which every CPU was made to schedule. While period still
 * has this value, no CPU can be inside a traced call.
 */
static unsigned long quiet_period;

void poketrace_tracing_starts_or_ends(void)
{
	lockdep_assert_held(&ftrace_lock);
	/*
	 * Pairs with the acquire in poketrace_make_all_cpus_schedule(). If that saw an even period
	 * before the last site was unpatched, it could call the period quiet too soon.
	 */
	smp_store_release(&period, period + 1);
}

/*
 * A wait for the online CPUs can miss one that is coming up or going down. Hotplug holds this lock
 * until that CPU has either scheduled or stopped, so taking it waits for that CPU too.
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

/*
 * This is a rude grace period. It runs each CPU's stopper thread, because that outranks every other
 * task and needs no memory.
 */
void poketrace_make_all_cpus_schedule(void)
{
	/* Pairs with poketrace_tracing_starts_or_ends(): if this is even, no site is patched. */
	unsigned long now = smp_load_acquire(&period);
	int cpu;

	for_each_online_cpu(cpu) {
		/* This task runs on its own CPU, so any earlier section there has ended. */
		if (cpu != raw_smp_processor_id())
			stop_one_cpu(cpu, do_nothing, NULL);
	}
	wait_for_hotplug();
	if (now % 2 == 0)
		WRITE_ONCE(quiet_period, now);
}

void poketrace_wait_for_readers(void)
{
	/*
	 * Without ARCH_WANTS_NO_INSTR, an idle CPU can run traced functions while RCU is not
	 * watching. RCU is then enough only if no CPU can be inside a traced call.
	 */
	if (!IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR) &&
	    READ_ONCE(period) != READ_ONCE(quiet_period)) {
		poketrace_make_all_cpus_schedule();
	} else {
		synchronize_rcu();
		wait_for_hotplug();
	}
}
