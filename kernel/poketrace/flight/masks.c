// SPDX-License-Identifier: GPL-2.0
/*
 * Starts and stops the writers of flight records. A ring is to record exactly while its CPU's part
 * of the instance's buffer does. Asking the buffer would slow down every traced call, so each
 * change is copied into the ring's masks, and a writer that finds a mask of zero stores nothing. A
 * change can come from any context, and from several CPUs at once.
 */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "clock.h"
#include "masks.h"

static struct poketrace_ring wanted_masks(struct poketrace_flight *flight, int cpu)
{
	unsigned long slots = READ_ONCE(poketrace_flight_on(flight, cpu)->slots);
	struct trace_array *tr = READ_ONCE(flight->tr);
	struct poketrace_ring wanted = {};

	if (!tr || !slots || !poketrace_buffer_is_on(tr->array_buffer.buffer, cpu))
		return wanted;
	wanted.mask = (slots - 1) * POKETRACE_RECORD_STEP;
	if (!rcu_access_pointer(tr->function_pids) && !rcu_access_pointer(tr->function_no_pids) &&
	    !READ_ONCE(flight->recorder.old_runs))
		wanted.generated_mask = wanted.mask;
	return wanted;
}

/*
 * Two CPUs can be here at once for opposite changes, and the one that stores last can have the
 * older state. So each reads the state again after its store, and repeats if that has changed. The
 * barriers pair with those of the other CPU here: a CPU that overwrites the other's masks is then
 * sure to see the other's change too. Without them a ring could stay on, or off, wrongly.
 */
static void update_masks(struct poketrace_flight *flight, int cpu)
{
	struct poketrace_ring *ring = &poketrace_flight_on(flight, cpu)->ring;
	struct poketrace_ring stored, wanted = wanted_masks(flight, cpu);

	do {
		stored = wanted;
		smp_mb(); /* Order the caller's change before the stores. */
		WRITE_ONCE(ring->mask, stored.mask);
		WRITE_ONCE(ring->generated_mask, stored.generated_mask);
		smp_mb(); /* Order the stores before the second read of the state. */
		wanted = wanted_masks(flight, cpu);
	} while (wanted.mask != stored.mask || wanted.generated_mask != stored.generated_mask);
}

void poketrace_update_masks(struct poketrace_flight *flight)
{
	unsigned long flags;
	int cpu;

	raw_local_irq_save(flags);
	for_each_possible_cpu(cpu)
		update_masks(flight, cpu);
	raw_local_irq_restore(flags);
}

/*
 * Call this after setting a ring's number of slots to zero, or the recorder's instance to NULL.
 * When it returns, no writer uses that ring or that instance any more.
 */
void poketrace_wait_for_writers(struct poketrace_flight *flight)
{
	/*
	 * Hotplug must be held off: a CPU that is coming or going makes traced calls, but no IPI
	 * reaches it.
	 */
	lockdep_assert_cpus_held();
	/*
	 * Wait for any CPU in update_masks() that saw the old state. It could otherwise store a
	 * mask that is not zero after we have cleared it.
	 */
	kick_all_cpus_sync();
	poketrace_update_masks(flight);
	/* Wait for the writers that read the old mask, or the ring would be freed under them. */
	kick_all_cpus_sync();
}

/*
 * Reads the clocks as recording stops. The trace may be read days later, and the clock's rate may
 * have been adjusted by then. Interpolating up to that time would skew the records' times.
 */
static void note_stop(struct poketrace_flight *flight, struct trace_buffer *buffer)
{
	if (ring_buffer_record_is_on(buffer) ||
	    !READ_ONCE(raw_cpu_ptr(flight->recorder.rings)->mask) ||
	    !arch_spin_trylock(&flight->stopped_lock))
		return;
	flight->stopped = poketrace_anchor_now(poketrace_buffer_clock(buffer));
	arch_spin_unlock(&flight->stopped_lock);
}

/*
 * The ring buffer calls this whenever recording into @buffer may have been switched on or off, for
 * one CPU or for all.
 */
void poketrace_flight_follow(struct trace_buffer *buffer)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		struct trace_array *tr = READ_ONCE(flight->tr);

		if (tr && tr->array_buffer.buffer == buffer) {
			note_stop(flight, buffer);
			poketrace_update_masks(flight);
		}
	}
	raw_local_irq_restore(flags);
}
