/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_RACE_H
#define _POKETRACE_TEST_RACE_H

#include <linux/kthread.h>

#include "pt_target.h"

/* A heap ops that notices being called after it was detached. */
struct tracer {
	struct ftrace_ops ops;
	atomic_long_t hits;
	atomic_t inside;
	bool detached;
	/* Runs inside the callback, if set. */
	void (*dwell)(struct tracer *tracer);
	struct list_head link;
};

/* These return NULL, or an error, after logging why. */
struct tracer *race_attach(void *function, unsigned long flags, void (*dwell)(struct tracer *));
int race_detach(struct tracer *tracer);

/* A thread that calls @function until it is stopped, which returns how often it did. */
struct caller {
	struct task_struct *task;
	long (*function)(long value);
	long calls;
};

int race_start_caller(struct caller *caller, long (*function)(long value), int cpu);
long race_stop_caller(struct caller *caller);

/* Sets the parameter "asleep", and sleeps until that is cleared. */
void race_sleep_until_told(void);

int race_churn(int cycles);
int race_sleeper(int unused);
int race_runner(int unused);
int race_asleep(int unused);
int race_preempted(int unused);
int race_interrupts(int cycles);
int race_spinner(int unused);
int race_reuse(int unused);
int race_crowd(int nr);
int race_spread(int nr);
int race_grow(int nr);
int race_list(int nr);
int race_halves(int nr);
int race_each(int nr);
int race_burst(int nr);
void race_stall(int seconds);
int race_nmis(int nr);
int race_fprobe(int unused);
int race_death(int unused);

#endif /* _POKETRACE_TEST_RACE_H */
