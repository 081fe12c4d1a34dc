// SPDX-License-Identifier: GPL-2.0
/* The rings' memory. A CPU has a ring if it has a part of the instance's buffer. */
#include <linux/cpu.h>
#include <linux/vmalloc.h>

#include "convert.h"
#include "masks.h"
#include "rings.h"

/*
 * A ring is at least this large, so that an NMI's calls cannot wrap around it to the slot of the
 * writer that the NMI interrupted.
 */
#define FEWEST_SLOTS	SZ_4K
/*
 * A ring is at most this large, so that a record's 32-bit serial differs from one lap to the next.
 */
#define MOST_SLOTS	SZ_64M
/* The smallest event that a record becomes, with the ring buffer's own header. */
#define EVENT_BYTES	(sizeof(struct ftrace_entry) + sizeof(u32))

static DEFINE_PER_CPU_ALIGNED(struct poketrace_flight_cpu [POKETRACE_MAX_FLIGHTS], parts);

/*
 * Returns how many slots the ring of @cpu needs so that its records, once converted, can fill the
 * instance's buffer. That is rounded up to a power of two, and is zero if @cpu has no buffer.
 */
static unsigned long wanted_slots(struct poketrace_flight *flight, int cpu)
{
	unsigned long bytes = ring_buffer_size(flight->tr->array_buffer.buffer, cpu);

	return bytes ? roundup_pow_of_two(max_t(unsigned long, bytes / EVENT_BYTES, FEWEST_SLOTS)) :
		       0;
}

static struct poketrace_flight_record *allocate(unsigned long slots, int node)
{
	if (slots > MOST_SLOTS)
		return NULL;
	return __vmalloc_node(slots * sizeof(struct poketrace_flight_record), 1,
			      GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN, node,
			      __builtin_return_address(0));
}

static void drop_next_rings(struct poketrace_flight *flight)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct poketrace_flight_cpu *part = poketrace_flight_on(flight, cpu);

		vfree(part->next_records);
		part->next_records = NULL;
	}
}

static int allocate_next_rings(struct poketrace_flight *flight, const struct cpumask *cpus)
{
	struct poketrace_flight_record *copy;
	unsigned long most = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct poketrace_flight_cpu *part = poketrace_flight_on(flight, cpu);
		unsigned long slots = part->slots;

		if (cpumask_test_cpu(cpu, cpus))
			slots = wanted_slots(flight, cpu);
		most = max(most, slots);
		if (slots == part->slots)
			continue;
		part->next_records = allocate(slots, cpu_to_node(cpu));
		if (!part->next_records)
			return -ENOMEM;
		part->next_slots = slots;
	}
	if (most == flight->copy_slots)
		return 0;

	copy = allocate(most, NUMA_NO_NODE);
	if (!copy)
		return -ENOMEM;
	vfree(flight->copy);
	flight->copy = copy;
	flight->copy_slots = most;
	return 0;
}

static void install_next_ring(struct poketrace_flight *flight, int cpu)
{
	struct poketrace_flight_cpu *part = poketrace_flight_on(flight, cpu);

	if (!part->next_records)
		return;
	vfree(part->ring.records);
	part->ring.records = part->next_records;
	/*
	 * Start the head on its second lap. On the first, the zero in an empty slot could pass for
	 * a valid serial.
	 */
	part->ring.head = part->next_slots * POKETRACE_RECORD_STEP;
	poketrace_discard(flight, cpu);
}

/* Gives @cpus rings of the size that they should have. On failure nothing has changed. */
static int fit_rings(struct poketrace_flight *flight, const struct cpumask *cpus)
{
	struct poketrace_flight_cpu *part;
	int cpu, err;

	lockdep_assert_held(&poketrace_flight_lock);
	err = allocate_next_rings(flight, cpus);
	if (err) {
		drop_next_rings(flight);
		return err;
	}

	for_each_possible_cpu(cpu) {
		part = poketrace_flight_on(flight, cpu);
		if (part->next_records)
			WRITE_ONCE(part->slots, 0);
	}
	poketrace_wait_for_writers(flight);
	for_each_possible_cpu(cpu)
		install_next_ring(flight, cpu);
	/*
	 * A writer has no barrier between reading the mask and reading the ring's address. Without
	 * this IPI, it could see the new mask and still store into a freed ring.
	 */
	kick_all_cpus_sync();
	for_each_possible_cpu(cpu) {
		part = poketrace_flight_on(flight, cpu);
		if (part->next_records)
			WRITE_ONCE(part->slots, part->next_slots);
		part->next_records = NULL;
	}
	poketrace_update_masks(flight);
	return 0;
}

static void clear(struct poketrace_flight *flight, int cpu)
{
	struct array_buffer *result = &flight->tr->snapshot_buffer;

	poketrace_discard(flight, cpu);
	if (cpu == RING_BUFFER_ALL_CPUS)
		ring_buffer_reset(result->buffer);
	else
		ring_buffer_reset_cpu(result->buffer, cpu);
	result->time_start = flight->tr->array_buffer.time_start;
}

/* The tracing core calls this when it has emptied @buffer, before that records again. */
void poketrace_flight_clear(struct array_buffer *buffer, int cpu)
{
	struct poketrace_flight *flight;

	if (buffer != &buffer->tr->array_buffer || !poketrace_flight_of(buffer->tr))
		return;
	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_of(buffer->tr);
	if (flight)
		clear(flight, cpu);
}

static int refit(struct poketrace_flight *flight)
{
	guard(cpus_read_lock)();
	guard(mutex)(&poketrace_flight_lock);
	poketrace_convert(flight, RING_BUFFER_ALL_CPUS);
	return fit_rings(flight, cpu_possible_mask);
}

/*
 * Resizes the rings after the tracing core has resized both buffers of @tr, while those do not
 * record. If there is no memory for the rings, the buffers get their old size back.
 */
int poketrace_flight_resize(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);
	int cpu, err;

	lockdep_assert_held(&trace_types_lock);
	err = flight ? refit(flight) : 0;
	if (!err)
		return 0;
	for_each_possible_cpu(cpu) {
		unsigned long bytes = per_cpu_ptr(tr->array_buffer.data, cpu)->entries;

		ring_buffer_resize(tr->array_buffer.buffer, bytes, cpu);
		ring_buffer_resize(tr->snapshot_buffer.buffer, bytes, cpu);
	}
	return err;
}

/* Gives the unused recorder @flight to the instance @tr, and makes its rings ready for writers. */
int poketrace_open_rings(struct poketrace_flight *flight, struct trace_array *tr)
{
	int err;

	guard(cpus_read_lock)();
	guard(mutex)(&poketrace_flight_lock);
	flight->recorder.rings = &parts[flight - poketrace_flights].ring;
	/*
	 * Pairs with the readers of ->tr that take no lock, such as poketrace_flight_follow(). They
	 * go on to ->recorder.rings, and must not find that unset.
	 */
	smp_store_release(&flight->tr, tr);
	clear(flight, RING_BUFFER_ALL_CPUS);
	err = fit_rings(flight, cpu_possible_mask);
	if (err) {
		WRITE_ONCE(flight->tr, NULL);
		poketrace_wait_for_writers(flight);
	}
	return err;
}

void poketrace_close_rings(struct poketrace_flight *flight)
{
	int cpu;

	guard(cpus_read_lock)();
	guard(mutex)(&poketrace_flight_lock);
	WRITE_ONCE(flight->tr, NULL);
	WRITE_ONCE(flight->recorder.mark, 0);
	poketrace_wait_for_writers(flight);
	for_each_possible_cpu(cpu) {
		struct poketrace_flight_cpu *part = poketrace_flight_on(flight, cpu);

		vfree(part->ring.records);
		part->ring.records = NULL;
		part->slots = 0;
	}
	vfree(flight->copy);
	flight->copy = NULL;
	flight->copy_slots = 0;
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
		if (flight->tr && !poketrace_flight_on(flight, cpu)->slots &&
		    fit_rings(flight, cpumask_of(cpu)))
			return -ENOMEM;
		/*
		 * The CPU's idle task starts afresh, and the calls that took it offline never
		 * return. Drop their frames from its ret_stack.
		 */
		if (flight->tr && flight->is_graph)
			ftrace_graph_init_idle_task(idle_task(cpu), cpu);
	}
	return 0;
}

int __init poketrace_rings_follow_cpus(void)
{
	return min(cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "poketrace/flight:prepare",
					     prepare_cpu, NULL), 0);
}
