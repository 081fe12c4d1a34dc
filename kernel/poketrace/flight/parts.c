// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a recorder's rings in step with the buffers of its instance. They are allocated, resized,
 * cleared and swapped together, and a CPU has a ring if it has a part of the buffer.
 */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "gates.h"
#include "parts.h"
#include "range.h"
#include "settings.h"

static unsigned long wanted_blocks(const struct poketrace_flight *flight, int cpu,
				   enum poketrace_side side)
{
	struct trace_array *tr = flight->tr;
	unsigned long bytes = ring_buffer_size(tr->array_buffer.buffer, cpu);

	if (side == POKETRACE_SNAPSHOT && !tr->allocated_snapshot)
		return 0;
	/* A CPU of the last boot may never come online in this one. */
	if (flight->last_boot)
		return POKETRACE_FEWEST_BLOCKS;
	if (!bytes)
		return 0;
	if (flight->range)
		return poketrace_range_nr_blocks(tr, nr_cpu_ids);
	bytes = flight->service.ring_bytes ?: bytes;
	return max(DIV_ROUND_UP(bytes, POKETRACE_BLOCK_BYTES) + 1, POKETRACE_FEWEST_BLOCKS);
}

/* A ring that is to take the place of another. Either may be NULL. Afterwards @ring is the old. */
struct change {
	bool is_due;
	struct poketrace_ring *ring;
};

/* Allocates all that the CPU's part needs for its @side to get the right size. */
static int plan(struct poketrace_flight *flight, int cpu, enum poketrace_side side,
		struct change *change)
{
	struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);
	unsigned long nr_blocks = wanted_blocks(flight, cpu, side);
	const struct poketrace_ring *old = READ_ONCE(part->rings[side]);

	change->is_due = nr_blocks != (old ? old->nr_blocks : 0);
	if (!change->is_due || !nr_blocks)
		return 0;
	if (!part->desk)
		part->desk = kmalloc_node(sizeof(*part->desk), GFP_KERNEL, cpu_to_node(cpu));
	if (!part->desk || poketrace_buffer_grow(flight->feeds[side].buffer, cpu, 0))
		return -ENOMEM;
	if (flight->range && !flight->last_boot)
		change->ring = poketrace_ring_borrow(poketrace_range_blocks(flight->tr, nr_cpu_ids,
									    cpu), nr_blocks, cpu);
	else
		change->ring = poketrace_ring_alloc(nr_blocks, cpu);
	return change->ring ? 0 : -ENOMEM;
}

/* A ring that has both an old and a new size is being resized. What it gets meanwhile is lost. */
static void install(struct trace_array *tr, struct poketrace_part *part, enum poketrace_side side,
		    struct change *change)
{
	struct poketrace_ring *old = part->rings[side], *new = change->ring;
	struct poketrace_ring_end end;

	if (old && new) {
		end = poketrace_ring_end(old);
		poketrace_ring_copy(new, old, &end);
	}
	raw_spin_lock_irq(&part->lock);
	if (old && new) {
		local_set(&new->dropped, local_read(&old->dropped));
		new->copied = old->copied;
		new->tail = old->tail;
		new->lost = old->lost;
		new->untold = old->untold;
	}
	arch_spin_lock(&tr->max_lock);
	/* A trigger may have swapped the rings since we looked, so take out what is there now. */
	change->ring = part->rings[side];
	/* Pairs with the slow path, which goes on to read the ring's fields. */
	smp_store_release(&part->rings[side], new);
	arch_spin_unlock(&tr->max_lock);
	raw_spin_unlock_irq(&part->lock);
}

static int fit(struct poketrace_flight *flight, const struct cpumask *cpus,
	       enum poketrace_side first)
{
	struct change (*changes)[POKETRACE_SIDES] __free(kvfree) =
		kvcalloc(nr_cpu_ids, sizeof(*changes), GFP_KERNEL);
	bool runs = poketrace_flights[flight->slot] == flight;
	int cpu, err = 0;

	lockdep_assert_held(&poketrace_flight_lock);
	if (!changes)
		return -ENOMEM;
	for (int side = first; side < POKETRACE_SIDES; side++) {
		for_each_cpu(cpu, cpus)
			err = err ?: plan(flight, cpu, side, &changes[cpu][side]);
	}
	if (!err && runs)
		poketrace_wait_for_writers(flight->slot);
	for (int side = first; !err && side < POKETRACE_SIDES; side++) {
		for_each_cpu(cpu, cpus) {
			if (changes[cpu][side].is_due)
				install(flight->tr, per_cpu_ptr(flight->parts, cpu), side,
					&changes[cpu][side]);
		}
	}
	if (!err && runs)
		poketrace_wait_for_writers(flight->slot);
	for (int side = first; side < POKETRACE_SIDES; side++) {
		for_each_cpu(cpu, cpus)
			poketrace_ring_free(changes[cpu][side].ring);
	}
	return err;
}

/*
 * Gives the rings of side @first, and of the sides after it, the size that they should have. On
 * failure nothing has changed. The caller holds CPU hotplug and poketrace_flight_lock.
 */
int poketrace_parts_fit(struct poketrace_flight *flight, enum poketrace_side first)
{
	int err = fit(flight, cpu_possible_mask, first);

	if (err)
		poketrace_flight_log(flight->tr, "buffer_size_kb", POKETRACE_REFUSE_MEMORY);
	return err;
}

static int fit_instance(struct trace_array *tr, enum poketrace_side first)
{
	struct poketrace_flight *flight;

	if (!poketrace_flight_of(tr))
		return 0;
	guard(cpus_read_lock)();
	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_of(tr);
	if (flight && first == POKETRACE_LIVE && flight->service.ring_bytes) {
		poketrace_flight_log(tr, "buffer_size_kb", POKETRACE_REFUSE_SESSION);
		return -EBUSY;
	}
	return flight ? poketrace_parts_fit(flight, first) : 0;
}

/* The tracing core calls this when it has allocated or freed the snapshot buffer of @tr. */
int poketrace_flight_fit(struct trace_array *tr)
{
	return fit_instance(tr, POKETRACE_SNAPSHOT);
}

/*
 * The tracing core calls this when it has resized the buffers of @tr, which do not record yet. If
 * the rings cannot follow, the buffers get their old size back.
 */
int poketrace_flight_resize(struct trace_array *tr)
{
	int cpu, err = fit_instance(tr, POKETRACE_LIVE);

	if (!err)
		return 0;
	for_each_possible_cpu(cpu) {
		unsigned long bytes = per_cpu_ptr(tr->array_buffer.data, cpu)->entries;

		ring_buffer_resize(tr->array_buffer.buffer, bytes, cpu);
		if (tr->allocated_snapshot)
			ring_buffer_resize(tr->snapshot_buffer.buffer, bytes, cpu);
	}
	return err;
}

/* Makes the parts, without rings so far. On failure the caller still has to destroy them. */
int poketrace_parts_create(struct poketrace_flight *flight)
{
	int cpu;

	flight->parts = alloc_percpu(struct poketrace_part);
	flight->cpu_parts = kcalloc(nr_cpu_ids, sizeof(*flight->cpu_parts), GFP_KERNEL);
	if (!flight->parts || !flight->cpu_parts)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);

		raw_spin_lock_init(&part->lock);
		part->idle = idle_task(cpu);
		flight->cpu_parts[cpu] = part;
	}
	for (int side = 0; side < POKETRACE_SIDES; side++) {
		flight->feeds[side] = *poketrace_events_of(flight->tr, side);
		flight->feeds[side].buffer = ring_buffer_alloc(0, 0);
		if (!flight->feeds[side].buffer)
			return -ENOMEM;
	}
	return 0;
}

void poketrace_parts_destroy(struct poketrace_flight *flight)
{
	int cpu;

	kfree(flight->cpu_parts);
	if (!flight->parts)
		return;
	for (int side = 0; side < POKETRACE_SIDES; side++) {
		if (flight->feeds[side].buffer)
			ring_buffer_free(flight->feeds[side].buffer);
		for_each_possible_cpu(cpu)
			poketrace_ring_free(per_cpu_ptr(flight->parts, cpu)->rings[side]);
	}
	for_each_possible_cpu(cpu)
		kfree(per_cpu_ptr(flight->parts, cpu)->desk);
	free_percpu(flight->parts);
}

/* Returns the end of a ring, which has an id of zero if there is no such ring. */
struct poketrace_ring_end poketrace_part_end(struct poketrace_part *part, enum poketrace_side side)
{
	struct poketrace_ring_end end = {};
	const struct poketrace_ring *ring;
	unsigned long flags;

	raw_local_irq_save(flags);
	ring = READ_ONCE(part->rings[side]);
	if (ring)
		end = poketrace_ring_end(ring);
	raw_local_irq_restore(flags);
	return end;
}

/* Or the next boot would show them. The writer still reads the counts in the headers. */
static void spoil_kept_blocks(const struct poketrace_flight *flight, int cpu)
{
	const unsigned int nr_cpus = flight->range->nr_cpus;
	void *blocks = poketrace_range_blocks(flight->tr, nr_cpus, cpu);

	for (size_t i = 0; cpu < nr_cpus && i < poketrace_range_nr_blocks(flight->tr, nr_cpus); i++)
		((struct poketrace_block *)(blocks + i * POKETRACE_BLOCK_BYTES))->text = 0;
}

static void clear(struct poketrace_flight *flight, int cpu, enum poketrace_side side)
{
	struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);
	struct trace_buffer *feed = flight->feeds[side].buffer;

	scoped_guard(raw_spinlock_irq, &part->lock) {
		struct poketrace_ring *ring = READ_ONCE(part->rings[side]);

		if (ring)
			poketrace_ring_clear(ring);
	}
	if (flight->range)
		spoil_kept_blocks(flight, cpu);
	/* To reset the feed would wait for RCU once more, and not for whoever is filling it. */
	while (ring_buffer_consume(feed, cpu, NULL, NULL))
		;
	if (side == POKETRACE_LIVE)
		part->cleared = ring_buffer_read_events_cpu(feed, cpu);
}

/* The tracing core calls this when it has emptied @buffer, before that records again. */
void poketrace_flight_clear(struct array_buffer *buffer, int which)
{
	enum poketrace_side side = buffer == &buffer->tr->array_buffer ? POKETRACE_LIVE :
									 POKETRACE_SNAPSHOT;
	struct poketrace_flight *flight;
	int cpu;

	if (!poketrace_flight_to_read(buffer->tr))
		return;
	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_to_read(buffer->tr);
	if (!flight)
		return;
	poketrace_for_each_cpu(cpu, which)
		clear(flight, cpu, side);
	flight->feeds[side].time_start = buffer->time_start;
}

/*
 * The tracing core has taken a snapshot of @which CPU, or of all, and holds max_lock. This cannot
 * take a part's lock, whose holder calls functions that may have the very trigger.
 */
void poketrace_flight_swap(struct trace_array *tr, int which)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);
	int cpu;

	if (!flight)
		return;
	poketrace_for_each_cpu(cpu, which) {
		struct poketrace_part *part = per_cpu_ptr(flight->parts, cpu);
		struct poketrace_ring *live = part->rings[POKETRACE_LIVE];

		if (!live || !part->rings[POKETRACE_SNAPSHOT])
			continue;
		WRITE_ONCE(part->rings[POKETRACE_LIVE], part->rings[POKETRACE_SNAPSHOT]);
		WRITE_ONCE(part->rings[POKETRACE_SNAPSHOT], live);
	}
	flight->endings[POKETRACE_SNAPSHOT] = flight->endings[POKETRACE_LIVE];
	WRITE_ONCE(flight->endings[POKETRACE_LIVE].kind, POKETRACE_NOT_ENDED);
	poketrace_shut_gates(flight->slot, which);
}

static long unread_stat(const struct poketrace_ring *ring, enum poketrace_stat stat)
{
	const struct poketrace_ring_end end = poketrace_ring_end(ring);
	const u64 first = clamp(poketrace_ring_first_record(ring), ring->tail,
				max(end.records, ring->tail));
	const u64 block = max(poketrace_ring_oldest(ring, end.head), ring->tail_block);

	switch (stat) {
	case POKETRACE_STAT_ENTRIES:
		return end.records - min(first, end.records);
	case POKETRACE_STAT_OVERRUN:
		return ring->lost + first - ring->tail;
	case POKETRACE_STAT_BYTES:
		if (first >= end.records || block > end.head)
			return 0;
		return (end.head - block) * POKETRACE_BLOCK_BYTES +
		       (end.fill & POKETRACE_FILL_BYTES);
	case POKETRACE_STAT_DROPPED:
		return local_read(&ring->dropped);
	default:
		return 0;
	}
}

/* Returns what to add to a line of the statistics of the instance's own buffer. */
long poketrace_flight_stat(struct trace_array *tr, int cpu, enum poketrace_stat stat)
{
	struct poketrace_flight *flight;
	struct poketrace_part *part;
	struct trace_buffer *feed;
	long count;

	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_to_read(tr);
	if (!flight)
		return 0;
	part = per_cpu_ptr(flight->parts, cpu);
	feed = flight->feeds[POKETRACE_LIVE].buffer;
	if (!READ_ONCE(part->rings[POKETRACE_LIVE]))
		return 0;
	raw_spin_lock_irq(&part->lock);
	count = unread_stat(READ_ONCE(part->rings[POKETRACE_LIVE]), stat);
	if (stat == POKETRACE_STAT_ENTRIES)
		count += ring_buffer_entries_cpu(feed, cpu);
	/* The instance's buffer counts an event as read once it has gone to the feed. */
	if (stat == POKETRACE_STAT_READ)
		count += ring_buffer_read_events_cpu(feed, cpu) - part->cleared -
			 ring_buffer_read_events_cpu(tr->array_buffer.buffer, cpu);
	raw_spin_unlock_irq(&part->lock);
	return count;
}

/*
 * Gives a CPU that is coming up its rings. The instances' buffers already have their parts for
 * @cpu. Like those, a ring is kept when its CPU goes offline.
 */
static int prepare_cpu(unsigned int cpu)
{
	struct poketrace_flight *flight;

	guard(mutex)(&poketrace_flight_lock);
	poketrace_for_each_flight(flight) {
		if (!per_cpu_ptr(flight->parts, cpu)->rings[POKETRACE_LIVE] &&
		    fit(flight, cpumask_of(cpu), POKETRACE_LIVE))
			return -ENOMEM;
		/*
		 * The CPU's idle task starts afresh, and the calls that took it offline never
		 * return. Drop their frames from its ret_stack.
		 */
		if (flight->is_graph)
			ftrace_graph_init_idle_task(idle_task(cpu), cpu);
		poketrace_shut_gates(flight->slot, cpu);
	}
	return 0;
}

int __init poketrace_parts_follow_cpus(void)
{
	return min(cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "poketrace/flight:prepare",
					     prepare_cpu, NULL), 0);
}
