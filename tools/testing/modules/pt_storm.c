// SPDX-License-Identifier: GPL-2.0
/*
 * Calls for a flight recorder. Each source has a function and a caller of its own, so a record
 * that is torn, or has the wrong task, shows: pt_storm/2 calls pt_call_2() from pt_from_2().
 * Each function returns how often it has been called.
 */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "nmi.h"
#include "pt_target.h"
#include "timer.h"

#define NR_TASKS	4
#define CALLS_PER_MOVE	5000

/* GCC would merge functions that are alike. Clang does not, and lacks the attribute. */
#if __has_attribute(noipa)
#define SEPARATE	__attribute__((noipa))
#else
#define SEPARATE	noinline
#endif

#define SOURCE(name)								\
static atomic_t calls_of_##name;						\
										\
static SEPARATE long pt_call_##name(void)					\
{										\
	return atomic_inc_return(&calls_of_##name);				\
}										\
										\
static SEPARATE notrace long pt_from_##name(void)				\
{										\
	return pt_call_##name() > 0;						\
}

SOURCE(0)
SOURCE(1)
SOURCE(2)
SOURCE(3)
SOURCE(irq)
SOURCE(nmi)

/* Of the last storm. */
static atomic_t calls;
module_param_named(calls, calls.counter, int, 0444);

static atomic_t ticks_left;
static struct hrtimer timers[2];

static void pt_on_nmi(struct pt_regs *regs)
{
	atomic_add(pt_from_nmi(), &calls);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	int left = atomic_dec_return(&ticks_left);

	atomic_add(pt_from_irq(), &calls);
	pt_send_nmi(!smp_processor_id());
	/* An uneven period, so that it does not keep step with the tasks' loop. */
	hrtimer_forward_now(timer, 40 * NSEC_PER_USEC + left * 7 % 997);
	return left > 0 ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void start_timer(void *timer)
{
	pt_timer_setup(timer, tick);
	hrtimer_start(timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
}

static int keep_calling(void *data)
{
	static long (*const callers[NR_TASKS])(void) = {
		pt_from_0, pt_from_1, pt_from_2, pt_from_3
	};
	long which = (long)data, made = 0;

	for (int cpu = which % 2; !kthread_should_stop(); cpu = !cpu) {
		set_cpus_allowed_ptr(current, cpumask_of(cpu));
		for (int i = 0; i < CALLS_PER_MOVE; i++)
			made += callers[which]();
		cond_resched();
	}
	atomic_add(made, &calls);
	return 0;
}

/* Tasks call, and preempt each other on CPUs 0 and 1, until so many interrupts have called. */
static int storm(const char *text, const struct kernel_param *param)
{
	struct task_struct *tasks[NR_TASKS];
	int ticks, err = kstrtoint(text, 10, &ticks) ?: pt_start_nmis();

	if (err)
		return err;
	atomic_set(&calls, 0);
	atomic_set(&ticks_left, ticks);
	for (long i = 0; i < NR_TASKS; i++)
		tasks[i] = kthread_run(keep_calling, (void *)i, "pt_storm/%ld", i);
	for (int cpu = 0; cpu < ARRAY_SIZE(timers); cpu++)
		smp_call_function_single(cpu, start_timer, &timers[cpu], true);
	while (atomic_read(&ticks_left) > 0)
		usleep_range(200, 300);

	for (int cpu = 0; cpu < ARRAY_SIZE(timers); cpu++)
		hrtimer_cancel(&timers[cpu]);
	for (int i = 0; i < NR_TASKS; i++) {
		if (IS_ERR(tasks[i]))
			err = PTR_ERR(tasks[i]);
		else
			kthread_stop(tasks[i]);
	}
	/* The last NMI may be on its way. */
	msleep(20);
	pt_stop_nmis();
	return err;
}
pt_command(storm, storm);

static noinline __noclone long pt_descend(long levels)
{
	long below = levels > 1 ? pt_descend(levels - 1) : 0;

	OPTIMIZER_HIDE_VAR(below);
	return below + 1;
}

static int descend(const char *text, const struct kernel_param *param)
{
	long levels;

	return kstrtol(text, 10, &levels) ?: pt_expect(pt_descend(levels) == levels);
}
pt_command(descend, descend);

MODULE_DESCRIPTION("poketrace test: calls for a flight recorder");
MODULE_LICENSE("GPL");
