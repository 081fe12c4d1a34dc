// SPDX-License-Identifier: GPL-2.0
/* One ops counts exactly while others come and go on its site. */
#include <linux/delay.h>
#include <linux/prandom.h>

#include "race.h"
#include "timer.h"

static int come_and_go(int cycles)
{
	static const unsigned long flags[] = {
		0, FTRACE_OPS_FL_SAVE_REGS, FTRACE_OPS_FL_RECURSION, FTRACE_OPS_FL_RCU
	};
	struct tracer *visitors[3] = {};
	struct rnd_state random;
	int err = 0;

	prandom_seed_state(&random, cycles);
	while (!err && cycles) {
		u32 choice = prandom_u32_state(&random);
		struct tracer **visitor = &visitors[(choice >> 8) % ARRAY_SIZE(visitors)];

		if (*visitor) {
			err = race_detach(*visitor);
			*visitor = NULL;
			cycles--;
		} else {
			*visitor = race_attach(pt_target_a, flags[choice % ARRAY_SIZE(flags)], NULL);
			err = pt_expect(*visitor);
		}
	}
	return err;
}

/* Bursts with naps between, so that the callers wake at any point of a change. */
static long call_then_nap(long value)
{
	pt_target_a(value);
	if (!(value % 16))
		usleep_range(20, 200);
	return 0;
}

int race_churn(int cycles)
{
	struct tracer *steady = race_attach(pt_target_a, 0, NULL);
	struct caller callers[2] = {};
	long calls = 0;
	int err = pt_expect(steady);

	for (int i = 0; !err && i < ARRAY_SIZE(callers); i++)
		err = race_start_caller(&callers[i], call_then_nap, -1);
	while (!err && !atomic_long_read(&steady->hits))
		usleep_range(100, 200);
	err = err ?: come_and_go(cycles);
	for (int i = 0; i < ARRAY_SIZE(callers); i++)
		calls += race_stop_caller(&callers[i]);
	if (err)
		return err;

	pr_info("pt_race: %d cycles, %ld calls, %ld counted\n", cycles, calls,
		atomic_long_read(&steady->hits));
	return pt_expect(atomic_long_read(&steady->hits) == calls);
}

static atomic_long_t interrupt_calls, idle_calls;

static enum hrtimer_restart call_from_interrupt(struct hrtimer *timer)
{
	pt_target_a(0);
	atomic_long_inc(&interrupt_calls);
	atomic_long_add(is_idle_task(current), &idle_calls);
	hrtimer_forward_now(timer, 500 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void start_timer(void *timer)
{
	hrtimer_start(timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
}

static notrace void take_a_while(struct tracer *tracer)
{
	udelay(100);
}

/* The calls come from interrupts on the last CPU, which is mostly idle. */
int race_interrupts(int cycles)
{
	struct tracer *steady = race_attach(pt_target_a, 0, NULL);
	static struct hrtimer timer;
	int err = pt_expect(steady);

	atomic_long_set(&interrupt_calls, 0);
	atomic_long_set(&idle_calls, 0);
	pt_timer_setup(&timer, call_from_interrupt);
	smp_call_function_single(cpumask_last(cpu_online_mask), start_timer, &timer, true);

	while (!err && (cycles-- > 0 || !atomic_long_read(&idle_calls))) {
		struct tracer *visitor = race_attach(pt_target_a, 0, take_a_while);

		while (visitor && !atomic_long_read(&visitor->hits))
			usleep_range(100, 200);
		err = race_detach(visitor);
	}
	hrtimer_cancel(&timer);
	return err ?: pt_expect(atomic_long_read(&steady->hits) ==
				atomic_long_read(&interrupt_calls));
}
