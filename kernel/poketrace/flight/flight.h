/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flight recorder writes cells into rings of its own, one for each CPU. They become Linux's
 * events only for a reader, and are then merged by time with the instance's other events:
 *
 *	calls ---> rings ------+--> a view, made for one open "trace" file
 *		   |	       |
 *	events --> | buffer ---+--> the feed, a few pages from which pipes and dumps consume
 *		   |
 *		   +--------------> flight_raw, as they are
 *
 * A snapshot swaps the rings with a second set, as it swaps the instance's two buffers.
 */
#ifndef _POKETRACE_FLIGHT_H
#define _POKETRACE_FLIGHT_H

#include <linux/bitfield.h>
#include <linux/poketrace_dump.h>
#include <linux/poketrace_flight.h>
#include <linux/poketrace_recorder.h>

#include "trace.h"

#include "decode.h"

/*
 * The fields of a mark, the top word of a recorder's frame on a ret_stack. OFFSET leads to the
 * start of the frame, as fgraph expects of any top word. WRITER is the offset of the slot's writer,
 * RUN tells one recorder in that slot from the next, and OURS tells the frame from one of fgraph's.
 */
#define POKETRACE_MARK_OFFSET	GENMASK(9, 0)
#define POKETRACE_MARK_WRITER	GENMASK(31, 16)
#define POKETRACE_MARK_RUN	GENMASK(62, 32)
#define POKETRACE_MARK_OURS	BIT(63)
/* set_graph_function has this function, and the call was in a hard interrupt. */
#define POKETRACE_MARK_CHOSEN	BIT(12)
#define POKETRACE_MARK_IN_IRQ	BIT(13)
/* set_graph_notrace has this function, so neither it nor a call below it is recorded. */
#define POKETRACE_MARK_HIDDEN	BIT(14)
/* A trigger wants to see this call return. */
#define POKETRACE_MARK_WATCHED	BIT(15)
#define POKETRACE_MARK_FLAGS	GENMASK(15, 12)

/* Returns the word after the task's last frame with @mark up to word @top, or 0 if it has none. */
static __always_inline int poketrace_find_frame(unsigned long mark, int top)
{
	const unsigned long *stack = current->ret_stack;

	while (top > 0 && (stack[top - 1] & ~POKETRACE_MARK_FLAGS) != mark)
		top -= 1 + FIELD_GET(POKETRACE_MARK_OFFSET, stack[top - 1]);
	return max(top, 0);
}

/* The rates of a recorder have this many bits after the binary point. */
#define POKETRACE_FINE_SHIFT	32

enum poketrace_side { POKETRACE_LIVE, POKETRACE_SNAPSHOT, POKETRACE_SIDES };

/**
 * struct poketrace_ring - the blocks of one CPU
 * @head: the number of the block that is being filled
 * @blocks: block n is at index n % @nr_blocks. The one after the head is being prepared, so readers
 *	leave it alone.
 * @nr_blocks: at least POKETRACE_FEWEST_BLOCKS
 * @is_borrowed: @blocks are in the memory of a persistent instance
 * @oldest: blocks before this one were cleared
 * @dropped: calls that were too deep, or that found the ring full under nooverwrite
 * @copied: a reader of flight_raw has copied the blocks before this one
 * @id: tells a ring from those that have had its place
 * @tail: the number of the first record that has not gone to the feed
 * @tail_block: that record is in this block, or a later one
 * @lost: records that were overwritten before they could go to the feed
 * @untold: how many of those the feed has yet to report
 *
 * The ring's CPU writes @head and @dropped. The fields from @tail on are under its part's lock.
 */
struct poketrace_ring {
	u64 head;
	void *blocks;
	unsigned int nr_blocks;
	bool is_borrowed;
	u64 oldest;
	local_t dropped;
	u64 copied;
	u64 id;
	u64 tail;
	u64 tail_block;
	unsigned long lost;
	unsigned long untold;
};

/* Room to copy one block, which its writer may overwrite at any time, and to decode the copy. */
struct poketrace_desk {
	union {
		struct poketrace_block block;
		u8 bytes[POKETRACE_BLOCK_BYTES];
	};
	struct poketrace_decoder decoder;
};

/**
 * struct poketrace_part - one CPU's part of a recorder
 * @rings: NULL if the CPU has never been online, or there is no snapshot. They change under the
 *	instance's max_lock, and are freed only after an IPI, so interrupts off keeps one alive.
 * @lock: covers reading the rings, @desk, and writing to this CPU's pages of the feeds. It is a
 *	raw lock, so that a dump after a crash can take it.
 * @is_stuck: a dump has given up waiting for @lock
 * @desk: for filling the feeds
 * @cleared: how many events were taken from the live feed to clear it, and not to read them
 * @idle: the CPU's idle task, which a reader of a dump finds in no list
 * @ring: the rest is for the slow path alone. This is the ring that it last wrote to.
 * @options: the instance's settings, as it last read them
 * @level: that of the last record
 * @leaving: in a session, the task that was last switched out here, unless it is left out. Linux's
 *	own verdict is that of the next task by then, though this one has some calls still to make.
 * @named: some of the tasks that have a name cell in the current block
 */
struct poketrace_part {
	struct poketrace_ring *rings[POKETRACE_SIDES];
	raw_spinlock_t lock;
	bool is_stuck;
	struct poketrace_desk *desk;
	unsigned long cleared;
	struct task_struct *idle;

	struct poketrace_ring *ring;
	unsigned int options;
	unsigned int level;
	const struct task_struct *leaving;
	pid_t named[4];
};

/**
 * struct poketrace_service - what a recorder does for the program of a session, or all zeros
 * @is_for_program: it records each context switch, and goes by none of the graph tracer's settings,
 *	which other users can change
 * @is_paced: see pace.c
 * @ring_bytes: the size of each ring, in place of buffer_size_kb
 * @triggers: NULL once the session has ended. An IPI follows, so interrupts off keeps it alive.
 */
struct poketrace_service {
	bool is_for_program;
	bool is_paced;
	unsigned long ring_bytes;
	struct poketrace_triggers *triggers;
};

/**
 * struct poketrace_flight - a recorder, from its start to its stop
 * @tr: its instance
 * @parts: one for each CPU
 * @cpu_parts: the address of each, for a reader of a dump, which cannot follow a per-CPU pointer
 * @flags: the options of function or function_graph in @tr, or NULL for a program's recorder
 * @is_graph: it records returns too
 * @service: see above
 * @has_held_back: pacing has made a task wait
 * @slot: its index in poketrace_flights
 * @mark: the top word of its frames
 * @ns_rate: nanoseconds for each cycle, or zero if the rate is not known
 * @cycle_rate: cycles for each nanosecond
 * @far: the base of short addresses outside vmlinux, on powerpc
 * @feeds: for each side, what pipes read
 * @feeding: held for reading to move records into a feed, and for writing to keep that from
 *	happening. It nests inside trace_types_lock, and outside CPU hotplug.
 * @fed_sides: a bit for each feed that an open pipe has read
 * @stacks: a user of fgraph that traces nothing, so that fgraph gives each task a ret_stack
 * @endings: for each side, the fault at which its rings were stopped
 * @range: in a persistent instance, the last block of its memory
 * @last_boot: if this is set, the recorder does not run, but has the calls of the last boot
 * @link: for such a one, in poketrace_last_boots
 * @views: and its views that are open, under trace_types_lock
 * @rcu: for its freeing, since fgraph reads @stacks with no lock
 */
struct poketrace_flight {
	struct trace_array *tr;
	struct poketrace_part __percpu *parts;
	struct poketrace_part **cpu_parts;
	struct tracer_flags *flags;
	bool is_graph;
	struct poketrace_service service;
	bool has_held_back;
	unsigned int slot;
	unsigned long mark;
	u64 ns_rate;
	u64 cycle_rate;
	unsigned long far;
	struct array_buffer feeds[POKETRACE_SIDES];
	struct rw_semaphore feeding;
	unsigned long fed_sides;
	struct fgraph_ops stacks;
	struct poketrace_ending endings[POKETRACE_SIDES];
	struct poketrace_range *range;
	struct poketrace_last_boot *last_boot;
	struct list_head link;
	struct list_head views;
	struct rcu_head rcu;
};

/* What one open "trace" file reads. Only a view of the last boot is in a list. */
struct poketrace_view {
	struct array_buffer events;
	struct list_head link;
};

/*
 * The recorder of each slot, or NULL. An entry changes under both trace_types_lock and
 * poketrace_flight_lock. It can also be used with interrupts off, since an IPI precedes its end.
 */
extern struct poketrace_flight *poketrace_flights[POKETRACE_SLOTS];

/* The recorders that have the last boot's calls. The same rules hold, with RCU for the IPI. */
extern struct list_head poketrace_last_boots;

/* The linker script defines these, and no header of Linux's declares them. */
extern const char __start_BTF[], __stop_BTF[], __start_notes[], __stop_notes[];

/* Covers allocating and freeing rings. It nests inside trace_types_lock and CPU hotplug. */
extern struct mutex poketrace_flight_lock;

/* Returns the first recorder whose slot is @slot or higher, or NULL. */
static inline struct poketrace_flight *poketrace_flight_from(unsigned int slot)
{
	struct poketrace_flight *flight = NULL;

	while (!flight && slot < POKETRACE_SLOTS)
		flight = READ_ONCE(poketrace_flights[slot++]);
	return flight;
}

#define poketrace_for_each_flight(flight)						\
	for ((flight) = poketrace_flight_from(0); (flight);				\
	     (flight) = poketrace_flight_from((flight)->slot + 1))

/* The probe of sched_switch, in write.c. @writer_at is the offset of the slot's writer. */
void poketrace_flight_switch(void *writer_at, bool preempt, struct task_struct *prev,
			     struct task_struct *next, unsigned int prev_state);

struct poketrace_flight *poketrace_flight_of(const struct trace_array *tr);
struct poketrace_flight *poketrace_flight_to_read(const struct trace_array *tr);

static inline struct array_buffer *poketrace_events_of(struct trace_array *tr,
						       enum poketrace_side side)
{
	return side == POKETRACE_LIVE ? &tr->array_buffer : &tr->snapshot_buffer;
}

/* Visits @which, or every CPU if that is RING_BUFFER_ALL_CPUS. */
#define poketrace_for_each_cpu(cpu, which)						\
	for_each_cpu(cpu, (which) == RING_BUFFER_ALL_CPUS ? cpu_possible_mask : cpumask_of(which))

#endif /* _POKETRACE_FLIGHT_H */
