// SPDX-License-Identifier: GPL-2.0
/*
 * What the recorders do when the kernel crashes or warns. They have to stop before its first line
 * is printed, since printing makes thousands of calls, which would bury those that led to it.
 */
#include "../api/gone_texts.h"
#include "range.h"
#include "trigger.h"

static void note_open_calls(const struct poketrace_flight *flight, struct poketrace_ending *ending)
{
	int top = current->ret_stack ? current->curr_ret_stack : 0;
	unsigned int nr = 0;

	/* This meets the innermost call first. If there are too many, those drop off the end. */
	for (; (top = poketrace_find_frame(flight->mark, top)); top -= POKETRACE_FRAME_WORDS) {
		const struct poketrace_frame *frame =
			(struct poketrace_frame *)&current->ret_stack[top] - 1;

		if (frame->mark & POKETRACE_MARK_HIDDEN)
			continue;
		nr += nr < POKETRACE_MOST_OPEN_CALLS;
		for (unsigned int i = nr - 1; i; i--)
			ending->open[i] = ending->open[i - 1];
		ending->open[0] = frame->common.func - MCOUNT_INSN_SIZE;
	}
	ending->nr_open = nr;
}

/* Call this once the recording is off. Of several CPUs that fail together, one is noted. */
static void note_ending(struct poketrace_flight *flight, enum poketrace_ending_kind kind)
{
	struct poketrace_ending *ending = &flight->endings[POKETRACE_LIVE];

	if (cmpxchg(&ending->kind, POKETRACE_NOT_ENDED, kind) != POKETRACE_NOT_ENDED)
		return;
	ending->cpu = raw_smp_processor_id();
	ending->pid = current->pid;
	ending->epoch = READ_ONCE(poketrace_text_epoch);
	ending->time = poketrace_buffer_clock(flight->tr->array_buffer.buffer)();
	note_open_calls(flight, ending);
	if (flight->range)
		flight->range->ending = *ending;
}

/* An oops or a panic begins. */
void poketrace_flight_crash(void)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		struct poketrace_triggers *triggers = READ_ONCE(flight->service.triggers);

		/* A trigger may have fired just now, and be about to resume the recording. */
		if (triggers)
			WRITE_ONCE(triggers->may_resume, false);
		if (poketrace_switch_off(flight->tr))
			note_ending(flight, POKETRACE_ENDED_BY_CRASH);
	}
	raw_local_irq_restore(flags);
}

static void fire_for_warning(struct poketrace_flight *flight, struct poketrace_triggers *triggers)
{
	for (int i = 0; i < triggers->nr; i++) {
		const struct poketrace_firing firing = { .trigger = i };

		if (triggers->each[i].kind == POKETRACE_ON_WARNING &&
		    poketrace_triggers_fire(triggers, firing))
			note_ending(flight, POKETRACE_ENDED_BY_WARNING);
	}
}

/* A WARN, or the report of a checker such as lockdep, is about to print its first line. */
void poketrace_flight_warning(void)
{
	struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	poketrace_for_each_flight(flight) {
		struct poketrace_triggers *triggers = READ_ONCE(flight->service.triggers);

		/* A crash switches lockdep off, which is no warning of its own. */
		if (triggers &&
		    READ_ONCE(flight->endings[POKETRACE_LIVE].kind) != POKETRACE_ENDED_BY_CRASH)
			fire_for_warning(flight, triggers);
	}
	raw_local_irq_restore(flags);
}
