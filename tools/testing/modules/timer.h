/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_TIMER_H
#define _POKETRACE_TEST_TIMER_H

#include <linux/hrtimer.h>
#include <linux/version.h>

/* A timer that fires in an interrupt on the CPU that starts it. */
static inline void pt_timer_setup(struct hrtimer *timer,
				  enum hrtimer_restart (*function)(struct hrtimer *timer))
{
#if LINUX_VERSION_MAJOR < 7
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer->function = function;
#else
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#endif
}

#endif /* _POKETRACE_TEST_TIMER_H */
