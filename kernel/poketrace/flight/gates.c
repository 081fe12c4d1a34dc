// SPDX-License-Identifier: GPL-2.0
/*
 * Shuts the writers' gates whenever the fast path must not go on as it was. Only the slow path
 * opens a gate, and only on its own CPU. <linux/poketrace_recorder.h> has the whole idea.
 */
#include <linux/cpu.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/pvclock_gtod.h>
#include <linux/smp.h>

#include "gates.h"
#include "range.h"

DEFINE_STATIC_KEY_FALSE(poketrace_flight_runs);
DEFINE_STATIC_KEY_FALSE(poketrace_flight_ran);
DEFINE_MUTEX(poketrace_flight_lock);
LIST_HEAD(poketrace_last_boots);
struct poketrace_flight *poketrace_flights[POKETRACE_SLOTS] __read_mostly;
unsigned long poketrace_used_slots __read_mostly, poketrace_untimed_slots __read_mostly;

struct poketrace_block poketrace_shut_blocks[POKETRACE_WAYS_TO_SHUT] __ro_after_init = {
	[POKETRACE_GATE_SHUT]	= { POKETRACE_FILL_SHUT },
	[POKETRACE_GATE_PAUSED]	= { POKETRACE_FILL_SHUT },
	[POKETRACE_GATE_OFF]	= { POKETRACE_FILL_OFF },
	[POKETRACE_GATE_BUSY]	= { POKETRACE_FILL_BUSY },
};

/* Returns the recorder of @tr, or NULL. The caller keeps that one from stopping. */
struct poketrace_flight *poketrace_flight_of(const struct trace_array *tr)
{
	/* The recorders of other instances can stop meanwhile, and are freed after RCU. */
	guard(preempt_notrace)();
	for (unsigned long slots = READ_ONCE(poketrace_used_slots); slots; slots &= slots - 1) {
		struct poketrace_flight *flight = READ_ONCE(poketrace_flights[__ffs(slots)]);

		if (flight && flight->tr == tr)
			return flight;
	}
	return NULL;
}

/* Returns the recorder with the calls of the last boot of @tr, else its running one, or NULL. */
struct poketrace_flight *poketrace_flight_to_read(const struct trace_array *tr)
{
	struct poketrace_flight *flight;

	guard(preempt_notrace)();
	list_for_each_entry_lockless(flight, &poketrace_last_boots, link) {
		if (flight->tr == tr)
			return flight;
	}
	return poketrace_flight_of(tr);
}

/* Pauses this CPU's open gates among @slots. The caller cannot be preempted. */
noinstr void poketrace_pause_gates(unsigned long slots)
{
	for (; slots; slots &= slots - 1) {
		struct poketrace_writer *writer = poketrace_arch_own_writers() + __ffs(slots);
		struct poketrace_block *gate = READ_ONCE(writer->gate);

		/* A plain store could undo another CPU's shutting, which says more than ours. */
		if (poketrace_gate_is_open(gate))
			raw_cmpxchg_relaxed(&writer->gate, gate,
					    poketrace_gate_for(POKETRACE_GATE_PAUSED));
	}
}

/* A caller that moves to another CPU meanwhile is served too, because the switch calls this. */
noinstr void poketrace_shut_own_gates(void)
{
	for (unsigned long slots = READ_ONCE(poketrace_used_slots); slots; slots &= slots - 1)
		WRITE_ONCE(poketrace_arch_own_writers()[__ffs(slots)].gate,
			   poketrace_gate_for(POKETRACE_GATE_SHUT));
}

/* Is the caller inside the slow path of any recorder? It has interrupts off. */
bool poketrace_is_writing(void)
{
	for (unsigned long slots = READ_ONCE(poketrace_used_slots); slots; slots &= slots - 1) {
		if (poketrace_arch_own_writers()[__ffs(slots)].busy &
		    BIT(interrupt_context_level()))
			return true;
	}
	return false;
}
NOKPROBE_SYMBOL(poketrace_is_writing);

/* If @regs are in a restartable section, makes them leave it. */
noinstr void poketrace_leave_section(struct pt_regs *regs)
{
	unsigned long at = poketrace_arch_resume_address(regs) -
			   (unsigned long)poketrace_flight_text;
	const struct poketrace_section *section;

	if (at >= poketrace_flight_text_end - poketrace_flight_text || user_mode(regs))
		return;
	for (section = poketrace_sections; section < poketrace_sections_end; section++) {
		if (at < section->start || at >= section->end)
			continue;
		poketrace_arch_resume_at(regs,
					 (unsigned long)poketrace_flight_text + section->instead);
		if (section->drops_frame) {
			current->curr_ret_stack -= POKETRACE_FRAME_WORDS;
			/* The interrupt's own context cell may have counted that frame. */
			poketrace_shut_own_gates();
		}
		return;
	}
}

/* Has the writer of @which CPU, or of all, read its settings again. This works in any context. */
void poketrace_shut_gates(unsigned int slot, int which)
{
	int cpu;

	/*
	 * Pairs with the acquire with which the slow path takes a gate. Without it, a writer could
	 * find the gate shut, read the settings from before the caller's change, and open it again.
	 */
	smp_mb();
	poketrace_for_each_cpu(cpu, which)
		WRITE_ONCE(poketrace_arch_writers(cpu)[slot].gate,
			   poketrace_gate_for(POKETRACE_GATE_SHUT));
}

/* Call this after taking a ring or a recorder away. When it returns, no writer uses that. */
void poketrace_wait_for_writers(unsigned int slot)
{
	/* A CPU that is coming or going makes traced calls, but no IPI reaches it. */
	lockdep_assert_cpus_held();
	poketrace_shut_gates(slot, RING_BUFFER_ALL_CPUS);
	/* The slow path has interrupts off, and the fast path does not survive an interrupt. */
	kick_all_cpus_sync();
}

void poketrace_flight_settings_changed(void)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		assign_bit(flight->slot, &poketrace_untimed_slots,
			   !(flight->tr->trace_flags & TRACE_ITER(POKETRACE_CLOCK)));
		poketrace_shut_gates(flight->slot, RING_BUFFER_ALL_CPUS);
	}
	raw_local_irq_restore(flags);
}

/* Once the recording goes on, the rings no longer end at a fault. */
static void forget_ending_if_on(struct poketrace_flight *flight, struct trace_buffer *buffer)
{
	if (!ring_buffer_record_is_set_on(buffer))
		return;
	WRITE_ONCE(flight->endings[POKETRACE_LIVE].kind, POKETRACE_NOT_ENDED);
	if (flight->range)
		flight->range->ending.kind = POKETRACE_NOT_ENDED;
}

/* The ring buffer calls this when recording may have been switched on or off, for @cpu or all. */
void poketrace_flight_switched(struct trace_buffer *buffer, int cpu)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		if (flight->tr->array_buffer.buffer != buffer)
			continue;
		poketrace_shut_gates(flight->slot, cpu);
		if (READ_ONCE(flight->endings[POKETRACE_LIVE].kind))
			forget_ending_if_on(flight, buffer);
	}
	raw_local_irq_restore(flags);
}

static void read_clocks_again(struct irq_work *work)
{
	poketrace_flight_settings_changed();
}

/*
 * Stamps count from a reading of the clock, which a step or a resume makes useless. The timekeeper
 * publishes the new time only after this notifier, so the gates are shut a moment later.
 */
static int clock_updated(struct notifier_block *block, unsigned long was_set, void *unused)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(read_clocks_again);

	if (was_set)
		irq_work_queue(&work);
	return NOTIFY_OK;
}

static struct notifier_block clock_watcher = { .notifier_call = clock_updated };

/* From here on, calls that reach the slot's entry are recorded. */
void poketrace_occupy_slot(struct poketrace_flight *flight)
{
	lockdep_assert_cpus_held();
	if (!poketrace_used_slots)
		pvclock_gtod_register_notifier(&clock_watcher);
	/* No gate may open until the hooks that shut it are in force on every CPU. */
	poketrace_shut_gates(flight->slot, RING_BUFFER_ALL_CPUS);
	WRITE_ONCE(poketrace_used_slots, poketrace_used_slots | BIT(flight->slot));
	static_branch_enable_cpuslocked(&poketrace_flight_ran);
	static_branch_enable_cpuslocked(&poketrace_flight_runs);
	kick_all_cpus_sync();
	/* Pairs with the readers that take no lock, which go on to read the recorder's fields. */
	smp_store_release(&poketrace_flights[flight->slot], flight);
	poketrace_flight_settings_changed();
}

void poketrace_vacate_slot(struct poketrace_flight *flight)
{
	WRITE_ONCE(poketrace_flights[flight->slot], NULL);
	poketrace_wait_for_writers(flight->slot);
	clear_bit(flight->slot, &poketrace_untimed_slots);
	WRITE_ONCE(poketrace_used_slots, poketrace_used_slots & ~BIT(flight->slot));
	if (poketrace_used_slots)
		return;
	pvclock_gtod_unregister_notifier(&clock_watcher);
	static_branch_disable_cpuslocked(&poketrace_flight_runs);
}
