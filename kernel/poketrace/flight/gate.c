// SPDX-License-Identifier: GPL-2.0
/*
 * A ring records whenever its CPU's part of the instance's buffer does. Writers have no time
 * to ask, so each change is pushed to the masks in the rings, which serve as their gates.
 * A change can come from any context, and from several CPUs at once.
 */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "clock.h"
#include "gate.h"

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
 * Two CPUs can be here for opposite changes, and the later store can be the one that is out
 * of date. So each looks again after its store. The barriers pair with those of the other
 * CPU: whoever overwrites its masks then also sees the change that it came for.
 */
static void update_gate(struct poketrace_flight *flight, int cpu)
{
	struct poketrace_ring *ring = &poketrace_flight_on(flight, cpu)->ring;
	struct poketrace_ring stored, wanted = wanted_masks(flight, cpu);

	do {
		stored = wanted;
		smp_mb(); /* The change, before the store. */
		WRITE_ONCE(ring->mask, stored.mask);
		WRITE_ONCE(ring->generated_mask, stored.generated_mask);
		smp_mb(); /* The store, before the second look. */
		wanted = wanted_masks(flight, cpu);
	} while (wanted.mask != stored.mask || wanted.generated_mask != stored.generated_mask);
}

void poketrace_update_gates(struct poketrace_flight *flight)
{
	unsigned long flags;
	int cpu;

	raw_local_irq_save(flags);
	for_each_possible_cpu(cpu)
		update_gate(flight, cpu);
	raw_local_irq_restore(flags);
}

/* Once a ring has no slots, or the recorder no instance: afterwards nothing uses either. */
void poketrace_wait_for_gates(struct poketrace_flight *flight)
{
	/* A CPU that is on its way up or down makes traced calls, and takes no IPI. */
	lockdep_assert_cpus_held();
	/* For a CPU in update_gate() that saw the old state, and would open a gate again. */
	kick_all_cpus_sync();
	poketrace_update_gates(flight);
	/* For writers that found a gate open. */
	kick_all_cpus_sync();
}

/* The trace may be read days later, when the clock's rate has long been adjusted. */
static void note_stop(struct poketrace_flight *flight, struct trace_buffer *buffer)
{
	if (ring_buffer_record_is_on(buffer) ||
	    !READ_ONCE(raw_cpu_ptr(flight->recorder.rings)->mask) ||
	    !arch_spin_trylock(&flight->stopped_lock))
		return;
	flight->stopped = poketrace_anchor_now(poketrace_buffer_clock(buffer));
	arch_spin_unlock(&flight->stopped_lock);
}

/* Whether @buffer records may have changed, for one CPU or for all. */
void poketrace_flight_follow(struct trace_buffer *buffer)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		struct trace_array *tr = READ_ONCE(flight->tr);

		if (tr && tr->array_buffer.buffer == buffer) {
			note_stop(flight, buffer);
			poketrace_update_gates(flight);
		}
	}
	raw_local_irq_restore(flags);
}
