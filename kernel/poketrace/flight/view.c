// SPDX-License-Identifier: GPL-2.0
/*
 * For "trace" and "snapshot", which consume nothing. Each open file gets a view: a ring buffer of
 * its own, with all that the instance held at that moment. It is freed when the file is closed.
 */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "convert.h"
#include "parts.h"
#include "readers.h"

#define GROWTH_BYTES	SZ_64K

/* What one CPU had. A busy CPU overwrites its ring faster than we convert it, so this is a copy. */
struct held {
	struct poketrace_ring *ring;
	struct poketrace_ring_end end;
	unsigned long nr_events;
};

/* The tracing core saves a task's name when it is switched out, which a running one may not be. */
static void save_name(void *unused)
{
	trace_save_cmdline(current);
}

static int hold(struct poketrace_flight *flight, enum poketrace_side side, int cpu,
		struct held *held)
{
	struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);
	const struct poketrace_ring *ring = READ_ONCE(part->rings[side]);
	u64 head;

	if (!ring)
		return 0;
	/*
	 * The allocation itself makes calls. If it makes very many, the oldest block is left out.
	 */
	head = READ_ONCE(ring->head);
	held->ring = poketrace_ring_alloc(min_t(u64, ring->nr_blocks,
						2 * (head + 1 - poketrace_ring_oldest(ring,
										      head)) + 16),
					  cpu);
	if (!held->ring)
		return -ENOMEM;
	held->nr_events = ring_buffer_entries_cpu(poketrace_events_of(flight->tr, side)->buffer,
						  cpu);
	held->end = poketrace_ring_end(ring);
	/* This IPI also does the work of poketrace_ring_settle(). */
	smp_call_function_single(cpu, save_name, NULL, true);
	poketrace_ring_copy(held->ring, ring, &held->end);

	raw_spin_lock_irq(&part->lock);
	held->ring->tail = ring->tail;
	held->ring->tail_block = ring->tail_block;
	held->ring->lost = ring->lost;
	held->ring->untold = ring->untold;
	raw_spin_unlock_irq(&part->lock);
	return 0;
}

/* Merges all of @merge, with the events that @from has for its CPU. */
static int merge_all(struct poketrace_merge *merge, struct trace_buffer *from)
{
	enum poketrace_progress progress;

	if (merge->nr_events) {
		merge->iterator = ring_buffer_read_start(from, merge->cpu, GFP_KERNEL);
		if (!merge->iterator)
			return -ENOMEM;
	}
	while ((progress = poketrace_merge_step(merge)) != POKETRACE_MERGE_IS_DONE) {
		/* Without more memory, keep the latest events, as a full buffer would. */
		if (progress == POKETRACE_MERGE_IS_FULL &&
		    poketrace_buffer_grow(merge->to, merge->cpu, GROWTH_BYTES))
			ring_buffer_change_overwrite(merge->to, true);
		cond_resched();
	}
	if (merge->iterator)
		ring_buffer_read_finish(merge->iterator);
	return 0;
}

static int copy_events(struct trace_buffer *to, struct trace_buffer *from, int cpu)
{
	struct poketrace_merge merge = {
		.to = to, .cpu = cpu, .nr_events = ring_buffer_entries_cpu(from, cpu)
	};

	return merge_all(&merge, from);
}

static int show_cpu(struct poketrace_flight *flight, enum poketrace_side side, int cpu,
		    const struct held *held, struct trace_buffer *to)
{
	struct trace_buffer *events = poketrace_events_of(flight->tr, side)->buffer;
	struct poketrace_desk *desk __free(kfree) = kmalloc(sizeof(*desk), GFP_KERNEL);
	struct poketrace_merge merge = { to, cpu, held->ring, held->end, desk, flight->last_boot };
	int err;

	scoped_guard(cpus_read_lock)
		err = desk ? poketrace_buffer_grow(to, cpu, 0) : -ENOMEM;
	ring_buffer_change_overwrite(to, false);
	merge.nr_events = held->nr_events;
	/* A pipe's reader may have left events in the feed, and those are the oldest. */
	err = err ?: copy_events(to, flight->feeds[side].buffer, cpu) ?: merge_all(&merge, events);
	if (!err)
		poketrace_buffer_count_lost(to, cpu,
					    held->ring->lost + ring_buffer_overrun_cpu(events,
										       cpu));
	return err;
}

/* Returns a new buffer with the records and events of @which CPU or all, or NULL for no memory. */
static struct trace_buffer *show(struct poketrace_flight *flight, enum poketrace_side side,
				 int which)
{
	struct held *held __free(kvfree) = kvcalloc(nr_cpu_ids, sizeof(*held), GFP_KERNEL);
	struct trace_buffer *events = flight->tr->array_buffer.buffer, *to;
	int cpu, err = 0;

	lockdep_assert_held(&trace_types_lock);
	if (!held)
		return NULL;
	/* A record that went to the feed after we had copied its ring would be shown twice. */
	guard(rwsem_write)(&flight->feeding);
	/* Copy all rings first, since all that we do from here on may be recorded over them. */
	scoped_guard(mutex, &poketrace_flight_lock) {
		poketrace_for_each_cpu(cpu, which)
			err = err ?: hold(flight, side, cpu, &held[cpu]);
	}
	to = err ? NULL : ring_buffer_alloc(0, 0);
	err = to ? ring_buffer_subbuf_order_set(to, ring_buffer_subbuf_order_get(events)) : -ENOMEM;
	poketrace_for_each_cpu(cpu, which) {
		if (!err && held[cpu].ring)
			err = show_cpu(flight, side, cpu, &held[cpu], to);
		poketrace_ring_free(held[cpu].ring);
	}
	if (err && to)
		ring_buffer_free(to);
	return err ? NULL : to;
}

/*
 * Linux hides events from before a buffer was emptied, as all seem to be once a clock steps back.
 */
static u64 start_time(struct trace_buffer *buffer, u64 emptied)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (!ring_buffer_empty_cpu(buffer, cpu))
			emptied = min(emptied, ring_buffer_oldest_event_ts(buffer, cpu));
	}
	return emptied;
}

int poketrace_flight_open_view(struct trace_iterator *iter)
{
	struct poketrace_flight *flight = poketrace_flight_to_read(iter->tr);
	struct poketrace_view *view __free(kfree) = NULL;

	if (!flight)
		return 0;
	view = kzalloc_obj(*view);
	if (!view)
		return -ENOMEM;
	view->events = *iter->array_buffer;
	view->events.buffer = show(flight, iter->snapshot, iter->cpu_file);
	if (!view->events.buffer)
		return -ENOMEM;
	view->events.time_start = start_time(view->events.buffer, view->events.time_start);
	INIT_LIST_HEAD(&view->link);
	if (flight->last_boot)
		list_add(&view->link, &flight->views);
	iter->array_buffer = &no_free_ptr(view)->events;
	return 0;
}

/* The recorder may have stopped since the file was opened. */
void poketrace_flight_close_view(struct trace_iterator *iter)
{
	struct poketrace_view *view = container_of(iter->array_buffer, typeof(*view), events);

	lockdep_assert_held(&trace_types_lock);
	if (iter->array_buffer == poketrace_events_of(iter->tr, iter->snapshot) ||
	    iter->array_buffer == &iter->tr->snapshot_buffer)
		return;
	list_del(&view->link);
	ring_buffer_free(view->events.buffer);
	kfree(view);
}

/*
 * A snapshot outlives its tracer, but the rings do not. So as the recorder stops, this writes the
 * snapshot into the instance's snapshot buffer, which keeps as many of the last events as it holds.
 */
void poketrace_keep_snapshot(struct poketrace_flight *flight)
{
	struct trace_buffer *kept = flight->tr->snapshot_buffer.buffer, *all;
	int cpu;

	if (!flight->tr->allocated_snapshot)
		return;
	all = show(flight, POKETRACE_SNAPSHOT, RING_BUFFER_ALL_CPUS);
	if (!all) {
		pr_warn("poketrace: no memory to keep the calls of a snapshot\n");
		return;
	}
	/* A trigger can swap this buffer in at any time, and we have to stay its only writer. */
	ring_buffer_record_disable(kept);
	ring_buffer_reset(kept);
	ring_buffer_change_overwrite(kept, true);
	for_each_possible_cpu(cpu) {
		if (!ring_buffer_empty_cpu(all, cpu))
			copy_events(kept, all, cpu);
	}
	ring_buffer_change_overwrite(kept, flight->tr->trace_flags & TRACE_ITER(OVERWRITE) ? 1 : 0);
	ring_buffer_record_enable(kept);
	ring_buffer_free(all);
}
