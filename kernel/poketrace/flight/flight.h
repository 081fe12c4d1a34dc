/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flight recorder writes records into rings of its own. Whoever opens the trace has them
 * turned into ordinary events, and merged by time with the instance's other events:
 *
 *	traced calls --> rings ------------------+
 *						 +--> the instance's snapshot buffer --> readers
 *	events --------> the instance's buffer --+
 *
 * The result cannot go into the instance's own buffer, because that may hold later events already,
 * and a ring buffer has to be written in order of time.
 */
#ifndef _POKETRACE_FLIGHT_H
#define _POKETRACE_FLIGHT_H

#include <linux/poketrace_flight.h>
#include <linux/poketrace_recorder.h>

#include "trace.h"

#define POKETRACE_MAX_FLIGHTS	8

/*
 * The fields of a mark, the top word of a recorder's frame on a ret_stack. OFFSET leads to the
 * start of the frame, as fgraph expects of any top word. FLIGHT is the index of the recorder, RUN
 * tells one start of it from another, and OURS tells the frame from one of fgraph's.
 */
#define POKETRACE_MARK_OFFSET	GENMASK(9, 0)
#define POKETRACE_MARK_FLIGHT	GENMASK(31, 28)
#define POKETRACE_MARK_RUN	GENMASK(62, 32)
#define POKETRACE_MARK_OURS	BIT(63)

/* One moment, as both the cycle counter and a trace clock give it. */
struct poketrace_anchor {
	u64 cycles;
	u64 time;
};

/**
 * struct poketrace_flight_cpu - one CPU's part of a recorder
 * @ring: what writers use
 * @missed: calls for which the task's ret_stack had no room
 * @named_head: the ring's head when task_switches() last had the tasks' names saved
 * @slots: how many records the ring holds, or zero if there is none
 * @tail: the head value of the first record that has not been converted yet
 * @missed_told: how many of @missed have been added to the snapshot buffer's dropped events
 * @last_time: the time of the latest event that was converted
 * @from: a moment before the record at @tail, from which times are interpolated
 * @next_records: while the rings are resized, the slots of the new ring
 * @next_slots: how many slots that has
 */
struct poketrace_flight_cpu {
	struct poketrace_ring ring;
	unsigned long missed;
	unsigned long named_head;
	unsigned long slots;
	unsigned long tail;
	unsigned long missed_told;
	u64 last_time;
	struct poketrace_anchor from;
	struct poketrace_flight_record *next_records;
	unsigned long next_slots;
};

/**
 * struct poketrace_flight - a recorder
 * @recorder: the part that the core and the back end use
 * @tr: its instance, or NULL if it is unused. With interrupts off, this can be followed with
 *	no lock, because poketrace_close_rings() sends IPIs after clearing it.
 * @is_graph: it records returns too
 * @stacks: a user of fgraph that traces nothing, so that fgraph gives each task a ret_stack
 * @copy: room for a copy of the largest ring
 * @copy_slots: how many records fit in @copy
 * @started: when the trace was last emptied, by the local clock, which durations use
 * @stopped: when recording was last switched off, by the instance's clock
 * @stopped_lock: covers @stopped. It is only ever tried, since a stop can come in an NMI.
 *
 * Recorders are static, because a sleeping task can return through a recorder's frame at any time
 * after that recorder has stopped.
 */
struct poketrace_flight {
	struct poketrace_recorder recorder;
	struct trace_array *tr;
	bool is_graph;
	struct fgraph_ops stacks;
	struct poketrace_flight_record *copy;
	unsigned long copy_slots;
	struct poketrace_anchor started;
	struct poketrace_anchor stopped;
	arch_spinlock_t stopped_lock;
};

extern struct poketrace_flight poketrace_flights[POKETRACE_MAX_FLIGHTS];

/* This covers each recorder's @tr, the memory of its rings, and the readers' places in them. */
extern struct mutex poketrace_flight_lock;

#define poketrace_for_each_flight(flight)					\
	for (flight = poketrace_flights;					\
	     flight < poketrace_flights + POKETRACE_MAX_FLIGHTS; flight++)

/*
 * Returns the recorder that runs in the instance @tr, or NULL if there is none. An unused recorder
 * has a NULL ->tr, so passing NULL finds an unused one.
 */
static inline struct poketrace_flight *poketrace_flight_of(const struct trace_array *tr)
{
	struct poketrace_flight *flight;

	poketrace_for_each_flight(flight) {
		if (READ_ONCE(flight->tr) == tr)
			return flight;
	}
	return NULL;
}

static inline struct poketrace_flight_cpu *poketrace_flight_on(struct poketrace_flight *flight,
							       int cpu)
{
	return container_of(per_cpu_ptr(flight->recorder.rings, cpu), struct poketrace_flight_cpu,
			    ring);
}

static __always_inline struct poketrace_flight_record *
poketrace_slot(struct poketrace_flight_record *records, unsigned long mask, unsigned long head)
{
	return (void *)records + (head & mask) * (sizeof(*records) / POKETRACE_RECORD_STEP);
}

#endif /* _POKETRACE_FLIGHT_H */
