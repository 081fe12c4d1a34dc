/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flight recorder writes records into rings of its own. Whoever opens the trace has them
 * turned into ordinary events, and merged by time with the instance's other events:
 *
 *	traced calls --> rings ------------------+
 *						 +--> the instance's snapshot buffer --> readers
 *	events --------> the instance's buffer --+
 *
 * The instance's buffer cannot take the records: it may hold later events already.
 */
#ifndef _POKETRACE_FLIGHT_H
#define _POKETRACE_FLIGHT_H

#include <linux/poketrace_flight.h>
#include <linux/poketrace_recorder.h>

#include "trace.h"

#define POKETRACE_MAX_FLIGHTS	8

/* The fields of a mark. The first is what fgraph expects of any frame's top word. */
#define POKETRACE_MARK_OFFSET	GENMASK(9, 0)
#define POKETRACE_MARK_FLIGHT	GENMASK(31, 28)
#define POKETRACE_MARK_RUN	GENMASK(62, 32)
#define POKETRACE_MARK_OURS	BIT(63)

/* One moment, by the cycle counter and by a clock. */
struct poketrace_anchor {
	u64 cycles;
	u64 time;
};

/**
 * struct poketrace_flight_cpu - one CPU's part of a recorder
 * @ring: what writers use
 * @missed: calls for which the task's ret_stack had no room
 * @named_head: the head when the last task's name was saved
 * @slots: how many records the ring holds, or zero if there is none
 * @tail: the head of the first record that is not yet an event
 * @missed_told: how many of @missed the readers' buffer knows of
 * @last_time: that of the latest event
 * @from: a moment before the record at @tail
 * @next_records: while the rings are resized, the new one
 * @next_slots: its size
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
 * @recorder: what the engine knows
 * @tr: its instance, or NULL. Whoever has interrupts off may follow this with no lock.
 * @is_graph: it records returns too
 * @stacks: traces nothing, but has fgraph give each task a ret_stack
 * @copy: room for a copy of the largest ring
 * @copy_slots: how much room
 * @started: when the trace was emptied, by the local clock, in which durations are given
 * @stopped: by the instance's clock, when recording was last switched off
 * @stopped_lock: for @stopped. Writers only try it, since they can be in an NMI.
 *
 * These are static, because a frame can outlive its recorder's run by any time.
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

/* For each recorder's @tr, its memory, and the readers' ends of its rings. */
extern struct mutex poketrace_flight_lock;

#define poketrace_for_each_flight(flight)					\
	for (flight = poketrace_flights;					\
	     flight < poketrace_flights + POKETRACE_MAX_FLIGHTS; flight++)

/* For NULL, a recorder that no instance has. */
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
