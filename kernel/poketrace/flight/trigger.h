/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRIGGER_H
#define _POKETRACE_TRIGGER_H

#include <linux/irq_work.h>

#include "flight.h"

#define POKETRACE_MAX_TRIGGERS	8

enum poketrace_trigger_kind {
	POKETRACE_ON_CALL,
	POKETRACE_ON_SLOW_RETURN,
	POKETRACE_ON_FAILURE,
	POKETRACE_ON_WARNING,
};

/* How to read the register in which a function returns its result. */
enum poketrace_result {
	POKETRACE_RESULT_INT,
	POKETRACE_RESULT_LONG,
	POKETRACE_RESULT_POINTER,
};

/**
 * struct poketrace_trigger - an event at which the recording is to end
 * @ops: is on the functions to watch, and is called after the recorder
 * @kind: what to wait for
 * @nanoseconds: for a slow return, the least duration
 * @result: for a failure, what the functions return
 * @error: for a failure, its positive number, or zero for any
 */
struct poketrace_trigger {
	struct ftrace_ops ops;
	enum poketrace_trigger_kind kind;
	u64 nanoseconds;
	enum poketrace_result result;
	unsigned int error;
};

/**
 * struct poketrace_firing - what ended a recording
 * @trigger: the index of the trigger, or -1 if the program asked for the end
 * @time: by the instance's clock
 * @cpu: where
 * @pid: in which task
 * @function: the address of its site, or zero
 * @epoch: see struct poketrace_context_cell
 * @value: what the function returned
 * @nanoseconds: how long it took
 * @was_on: nothing else had switched the recording off before
 * @is_in_snapshot: the rings with the history have become the snapshot
 */
struct poketrace_firing {
	int trigger;
	u64 time;
	int cpu;
	pid_t pid;
	unsigned long function;
	u32 epoch;
	unsigned long value;
	u64 nanoseconds;
	bool was_on;
	bool is_in_snapshot;
};

enum poketrace_trigger_state {
	/* Events are counted as missed. */
	POKETRACE_TRIGGERS_IDLE,
	POKETRACE_TRIGGERS_ARMED,
	/* One CPU has won the right to fill in the firing. */
	POKETRACE_TRIGGERS_FIRING,
	/* The firing is whole, and the history stands still. */
	POKETRACE_TRIGGERS_FIRED,
};

/**
 * struct poketrace_triggers - all the triggers of one recorder
 * @tr: its instance
 * @state: an enum poketrace_trigger_state
 * @missed: how many events came while the triggers were not armed
 * @firing: the latest one
 * @may_resume: the recording was on at that firing, and no crash has come since
 * @work: does what the event's own context may not: takes the snapshot, and wakes the program
 * @fired: where the program waits
 * @nr: how many of @each are in use. This does not change while the recorder runs.
 * @each: the triggers
 */
struct poketrace_triggers {
	struct trace_array *tr;
	atomic_t state;
	atomic_long_t missed;
	struct poketrace_firing firing;
	bool may_resume;
	struct irq_work work;
	wait_queue_head_t fired;
	unsigned int nr;
	struct poketrace_trigger each[POKETRACE_MAX_TRIGGERS];
};

/* Returns true if the recording was on. */
static inline bool poketrace_switch_off(struct trace_array *tr)
{
	const bool was_on = tracer_tracing_is_on(tr);

	tracer_tracing_off(tr);
	return was_on;
}

void poketrace_triggers_init(struct poketrace_triggers *triggers, struct trace_array *tr);
int poketrace_triggers_add(struct poketrace_triggers *triggers,
			   const struct poketrace_trigger *wanted, char *functions);
void poketrace_triggers_destroy(struct poketrace_triggers *triggers);
bool poketrace_triggers_fire(struct poketrace_triggers *triggers, struct poketrace_firing firing);
void poketrace_triggers_see_return(const struct poketrace_flight *flight, unsigned long ip,
				   unsigned long value, u64 nanoseconds);

#endif /* _POKETRACE_TRIGGER_H */
