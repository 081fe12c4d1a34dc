// SPDX-License-Identifier: GPL-2.0
/*
 * For readers that consume: the pipes, and a dump to the console. Linux's own code reads the feed,
 * a small ring buffer, and these hooks top it up just before. A feed is never overwritten, so
 * records are lost only in the rings, where each is counted.
 */
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "convert.h"
#include "parts.h"
#include "readers.h"

#define PIPE_PERIOD		DIV_ROUND_UP(HZ, 50)
#define DUMP_PATIENCE_MS	100
/* What a CPU's feed grows to for a reader of whole pages, if the instance's buffer is as large. */
#define PAGES_FEED_BYTES	SZ_256K

/* The caller holds the part's lock. Returns true if there is more to do. */
static bool step(struct poketrace_part *part, enum poketrace_side side,
		 struct poketrace_merge *merge)
{
	merge->ring = READ_ONCE(part->rings[side]);
	merge->desk = part->desk;
	/* After a snapshot, the end that we took is that of another ring. */
	return merge->ring && merge->ring->id == merge->end.id &&
	       poketrace_merge_step(merge) == POKETRACE_MERGE_GOES_ON;
}

/*
 * A dump has interrupts off. After a crash the other CPUs may have stopped anywhere, so it waits
 * for no IPI, and gives up on a lock that stays held.
 */
static bool step_for_dump(struct poketrace_part *part, enum poketrace_side side,
			  struct poketrace_merge *merge)
{
	for (int waited = 0; waited < DUMP_PATIENCE_MS; waited++) {
		if (raw_spin_trylock(&part->lock)) {
			bool goes_on = step(part, side, merge);

			raw_spin_unlock(&part->lock);
			return goes_on;
		}
		if (part->is_stuck)
			break;
		mdelay(1);
	}
	part->is_stuck = true;
	pr_emerg_once("poketrace: a reader is stuck, so calls are missing\n");
	return false;
}

static bool has_news(struct poketrace_part *part, enum poketrace_side side,
		     const struct poketrace_merge *merge)
{
	const struct poketrace_ring *ring;
	unsigned long flags;
	bool has_records;

	raw_local_irq_save(flags);
	ring = READ_ONCE(part->rings[side]);
	has_records = ring && READ_ONCE(ring->tail) < merge->end.records;
	raw_local_irq_restore(flags);
	return has_records || (ring && merge->nr_events);
}

static void fill(struct poketrace_flight *flight, enum poketrace_side side, int cpu)
{
	struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);
	struct poketrace_merge merge = {
		.to = flight->feeds[side].buffer,
		.cpu = cpu,
		.last_boot = flight->last_boot,
		.events = READ_ONCE(poketrace_events_of(flight->tr, side)->buffer),
	};
	bool goes_on = true;

	merge.nr_events = ring_buffer_entries_cpu(merge.events, cpu);
	merge.end = poketrace_part_end(part, side);
	if (!has_news(part, side, &merge))
		return;
	if (irqs_disabled()) {
		trace_save_cmdline(current);
		while (goes_on)
			goes_on = step_for_dump(part, side, &merge);
		return;
	}
	poketrace_ring_settle(cpu);
	down_read(&flight->feeding);
	while (goes_on) {
		raw_spin_lock_irq(&part->lock);
		goes_on = step(part, side, &merge);
		raw_spin_unlock_irq(&part->lock);
		cond_resched();
	}
	up_read(&flight->feeding);
}

static void fill_live_feed(struct poketrace_flight *flight)
{
	int cpu;

	for_each_possible_cpu(cpu)
		fill(flight, POKETRACE_LIVE, cpu);
}

static void feed_sleepers(struct work_struct *work);
static DECLARE_DELAYED_WORK(feed_work, feed_sleepers);

/* The tracing core counts an instance's open pipes in ->trace_ref. A service counts as one. */
static void feed_pipes(struct poketrace_flight *flight)
{
	int cpu;

	if (flight->tr->trace_ref == !!flight->service.triggers)
		flight->fed_sides = 0;
	if (test_bit(POKETRACE_LIVE, &flight->fed_sides))
		fill_live_feed(flight);
	if (test_bit(POKETRACE_SNAPSHOT, &flight->fed_sides)) {
		for_each_possible_cpu(cpu)
			fill(flight, POKETRACE_SNAPSHOT, cpu);
	}
	if (flight->fed_sides)
		queue_delayed_work(system_dfl_wq, &feed_work, PIPE_PERIOD);
}

/* A writer of records wakes nobody, so this polls while an instance has a pipe open. */
static void feed_sleepers(struct work_struct *work)
{
	struct poketrace_flight *flight;

	guard(mutex)(&trace_types_lock);
	poketrace_for_each_flight(flight)
		feed_pipes(flight);
	list_for_each_entry(flight, &poketrace_last_boots, link)
		feed_pipes(flight);
}

/* An event can be as large as a page of the instance's buffer, and trace-cmd expects that size. */
static void match_page_size(struct poketrace_flight *flight, enum poketrace_side side)
{
	int order = ring_buffer_subbuf_order_get(flight->tr->array_buffer.buffer);

	guard(rwsem_write)(&flight->feeding);
	if (!test_bit(side, &flight->fed_sides))
		ring_buffer_subbuf_order_set(flight->feeds[side].buffer, order);
	set_bit(side, &flight->fed_sides);
}

/*
 * Points a consuming reader at the feed, and returns the recorder, or NULL if there is nothing to
 * feed. An open pipe keeps the recorder from stopping, and so does a dump's having interrupts off.
 */
static struct poketrace_flight *attach(struct trace_iterator *iter)
{
	enum poketrace_side side = iter->snapshot;
	struct poketrace_flight *flight;

	flight = iter->buffer_iter ? NULL : poketrace_flight_to_read(iter->tr);
	if (!flight)
		return NULL;
	iter->array_buffer = &flight->feeds[side];
	if (irqs_disabled())
		return flight;
	if (!test_bit(side, &flight->fed_sides))
		match_page_size(flight, side);
	if (!delayed_work_pending(&feed_work))
		queue_delayed_work(system_dfl_wq, &feed_work, PIPE_PERIOD);
	return flight;
}

/*
 * For a reader of text, before each line. It takes the earliest event of all CPUs, so no CPU's feed
 * may run dry while its ring has more. The graph also looks one event ahead, to find a leaf.
 */
void poketrace_flight_feed_lines(struct trace_iterator *iter)
{
	struct poketrace_flight *flight = attach(iter);
	int cpu;

	if (!flight)
		return;
	poketrace_for_each_cpu(cpu, iter->cpu_file) {
		if (ring_buffer_entries_cpu(iter->array_buffer->buffer, cpu) <= 1)
			fill(flight, iter->snapshot, cpu);
	}
}

/* For a reader of whole pages, and for poll(). */
void poketrace_flight_feed_pages(struct trace_iterator *iter)
{
	struct poketrace_flight *flight = attach(iter);
	struct trace_buffer *feed;
	unsigned long size, wanted;
	int cpu;

	if (!flight)
		return;
	feed = iter->array_buffer->buffer;
	poketrace_for_each_cpu(cpu, iter->cpu_file) {
		size = ring_buffer_size(feed, cpu);
		wanted = min(ring_buffer_size(iter->tr->array_buffer.buffer, cpu),
			     PAGES_FEED_BYTES);
		/* If there is no memory, the reader only has to come back more often. */
		if (size && size < wanted)
			poketrace_buffer_grow(feed, cpu, wanted - size);
		fill(flight, iter->snapshot, cpu);
	}
}

/* Zero has been written to tracing_on. A pipe's reader takes that as the end, so wake it. */
void poketrace_feed_last_records(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);

	if (!tr->trace_ref || !test_bit(POKETRACE_LIVE, &flight->fed_sides))
		return;
	fill_live_feed(flight);
	ring_buffer_wake_waiters(flight->feeds[POKETRACE_LIVE].buffer, RING_BUFFER_ALL_CPUS);
}
