// SPDX-License-Identifier: GPL-2.0
/* Detaching while a task is somewhere awkward. */
#include <linux/delay.h>
#include <asm/irq_regs.h>

#include "race.h"
#include "timer.h"

/* Longer than a few rounds of the grace periods, which do not wait for a sleeper. */
#define SLEEP_MS	1500

static notrace void sleep_once(struct tracer *tracer)
{
	if (atomic_long_read(&tracer->hits) == 1)
		msleep(SLEEP_MS);
}

static long call_and_rest(long value)
{
	pt_target_a(value);
	usleep_range(100, 200);
	return 0;
}

static int detach_when_inside(void (*dwell)(struct tracer *))
{
	struct tracer *tracer = race_attach(pt_target_a, 0, dwell);
	struct caller caller = {};
	int err = pt_expect(tracer) ?: race_start_caller(&caller, call_and_rest, -1);

	while (!err && !atomic_read(&tracer->inside))
		msleep(20);
	err = err ?: race_detach(tracer);
	race_stop_caller(&caller);
	return err;
}

/* Detaches the ops whose callback sleeps. */
int race_sleeper(int unused)
{
	return detach_when_inside(sleep_once);
}

static notrace void run_without_a_break(struct tracer *tracer)
{
	guard(preempt_notrace)();
	mdelay(100);
}

/* Detaches the ops whose callback runs on another CPU, and is never switched out. */
int race_runner(int unused)
{
	return detach_when_inside(run_without_a_break);
}

static bool asleep;
module_param(asleep, bool, 0644);

notrace void race_sleep_until_told(void)
{
	WRITE_ONCE(asleep, true);
	while (READ_ONCE(asleep))
		msleep(100);
}

static notrace void sleep_until_told(struct tracer *tracer)
{
	race_sleep_until_told();
}

/* Sleeps in a callback until the parameter is cleared. */
int race_asleep(int unused)
{
	struct tracer *tracer = race_attach(pt_target_a, 0, sleep_until_told);

	pt_target_a(0);
	return race_detach(tracer);
}

static notrace void oops(struct tracer *tracer)
{
	*(int *)tracer->ops.private = 0;
}

static int call_and_die(void *unused)
{
	return pt_target_a(0);
}

/* A task oopses in a callback. Detach gives up on it. */
int race_death(int unused)
{
	struct tracer *tracer = race_attach(pt_target_a, 0, oops);
	int err = pt_expect(tracer) ?: PTR_ERR_OR_ZERO(kthread_run(call_and_die, NULL, "pt_doomed"));

	while (!err && !test_taint(TAINT_DIE))
		msleep(20);
	return err ?: pt_expect(!unregister_ftrace_function(&tracer->ops)) ?:
	       pt_expect(atomic_read(&tracer->inside) == 1);
}

/* Retires the trampoline under a sleeping callback, and makes others that could take its place. */
int race_reuse(int unused)
{
	struct tracer *tracer = race_attach(pt_target_a, 0, sleep_once);
	struct caller caller = {};
	int err = pt_expect(tracer) ?: race_start_caller(&caller, call_and_rest, -1);

	while (!err && !atomic_read(&tracer->inside))
		msleep(20);
	err = err ?: pt_expect(race_attach(pt_target_a, FTRACE_OPS_FL_SAVE_REGS, NULL));
	while (!err && atomic_read(&tracer->inside) && atomic_long_read(&tracer->hits) == 1) {
		err = race_detach(race_attach(pt_target_b, FTRACE_OPS_FL_SAVE_REGS, NULL));
		msleep(50);
	}
	race_stop_caller(&caller);
	return err;
}

static struct {
	struct hrtimer timer;
	struct completion caught;
	struct completion done;
	struct caller victim;
	struct tracer *tracer;
	/* The instructions of the trampoline at which the victim has been stopped. */
	DECLARE_BITMAP(seen, 1024);
	unsigned int ticks;
	int err;
} hunt;

/* Stops the victim where it has not been stopped before, by waking its superior. */
static enum hrtimer_restart look_at_victim(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();
	unsigned long offset = regs ? instruction_pointer(regs) - hunt.tracer->ops.trampoline : -1;

	if (current == hunt.victim.task && offset < hunt.tracer->ops.trampoline_size &&
	    !__test_and_set_bit(offset, hunt.seen)) {
		complete(&hunt.caught);
		return HRTIMER_NORESTART;
	}
	/* An uneven period, so that it does not keep step with the victim's loop. */
	hrtimer_forward_now(timer, 50 * NSEC_PER_USEC + ++hunt.ticks * 7 % 997);
	return HRTIMER_RESTART;
}

#define MIN_STAGES	30

static int hunter(void *unused)
{
	sched_set_fifo(current);
	while (!hunt.err && (!test_bit(0, hunt.seen) || bitmap_weight(hunt.seen, 1024) < MIN_STAGES)) {
		hunt.tracer = race_attach(pt_target_a, 0, NULL);
		hunt.err = pt_expect(hunt.tracer && hunt.tracer->ops.trampoline);
		if (hunt.err)
			break;
		hrtimer_start(&hunt.timer, 50 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
		wait_for_completion(&hunt.caught);
		hunt.err = race_detach(hunt.tracer);
		/* Let the victim run on from where it stood. */
		usleep_range(200, 400);
	}
	kthread_complete_and_exit(&hunt.done, 0);
}

/* Detaches with a task preempted at one instruction of the trampoline after another. */
int race_preempted(int unused)
{
	struct task_struct *task;
	int err;

	memset(&hunt, 0, sizeof(hunt));
	init_completion(&hunt.caught);
	init_completion(&hunt.done);
	pt_timer_setup(&hunt.timer, look_at_victim);
	err = race_start_caller(&hunt.victim, pt_target_a, 0);
	if (err)
		return err;

	task = kthread_run_on_cpu(hunter, NULL, 0, "pt_hunter/%u");
	if (!IS_ERR(task))
		wait_for_completion(&hunt.done);
	hrtimer_cancel(&hunt.timer);
	race_stop_caller(&hunt.victim);
	return PTR_ERR_OR_ZERO(task) ?: hunt.err;
}

static bool spinning, spun_out;

/* Holds up Tasks RCU. It gives up only so that a failure is not a hang. */
static int spin(void *unused)
{
	unsigned long give_up = jiffies + 10 * HZ;

	WRITE_ONCE(spinning, true);
	while (!kthread_should_stop() && time_before(jiffies, give_up))
		barrier();
	WRITE_ONCE(spun_out, !kthread_should_stop());
	while (!kthread_should_stop())
		msleep(20);
	return 0;
}

/* Attaches and detaches while one task never yields. */
int race_spinner(int unused)
{
	struct task_struct *task;
	int err = 0;

	spinning = false;
	spun_out = false;
	task = kthread_run_on_cpu(spin, NULL, cpumask_last(cpu_online_mask), "pt_spinner/%u");
	if (IS_ERR(task))
		return PTR_ERR(task);
	while (!READ_ONCE(spinning))
		msleep(20);
	for (int i = 0; !err && i < 5; i++)
		err = race_detach(race_attach(pt_target_a, 0, NULL));
	err = err ?: pt_expect(!READ_ONCE(spun_out));
	kthread_stop(task);
	return err;
}
