// SPDX-License-Identifier: GPL-2.0
/* Writes a record to one event. A ring takes writers from only one CPU at a time. */
#include <linux/perf_event.h>
#include <linux/poketrace.h>

#include "deliver.h"
#include "events/internal.h"

/* Ample for all but the code in a birth's two records, with every field of a sample id. */
#define BIRTH_OVERHEAD	256

struct delivery {
	struct perf_event *event;
	const struct poketrace_record *record;
	bool done;
};

bool poketrace_event_asks_for(const struct perf_event *event, const struct poketrace_record *record)
{
	return record->is_symbol ? event->attr.ksymbol : event->attr.text_poke;
}

/*
 * For the birth of a trampoline of @bytes. A quarter of the ring is left for other
 * records. That is still past the half at which perf, by default, wakes the reader.
 */
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes)
{
	struct perf_buffer *ring;
	unsigned long used;

	/* Rings are freed by RCU. */
	guard(rcu)();
	ring = READ_ONCE(event->rb);
	if (!ring)
		return false;
	/* A ring that is written backwards has its head below its tail. */
	used = abs((long)(local_read(&ring->head) - READ_ONCE(ring->user_page->data_tail)));
	/* To wait would not help a ring that is empty, or that its reader never empties. */
	return !used || ring->overwrite ||
	       used + bytes + BIRTH_OVERHEAD <= perf_data_size(ring) / 4 * 3;
}

static void write_record(void *data)
{
	struct delivery *delivery = data;
	const struct poketrace_record *record = delivery->record;

	if (record->is_symbol)
		perf_event_ksymbol_to(delivery->event, PERF_RECORD_KSYMBOL_TYPE_OOL, record->addr,
				      record->old_len + record->new_len, record->old_len,
				      POKETRACE_SYMBOL);
	else
		perf_event_text_poke_to(delivery->event, (void *)record->addr, record->old_bytes,
					record->old_len, record->new_bytes, record->new_len);
	delivery->done = true;
}

static void write_if_current(void *data)
{
	struct delivery *delivery = data;

	if (current == delivery->event->hw.target)
		write_record(delivery);
}

/* The scheduler's locks keep @task from starting to run meanwhile. */
static int write_if_off_cpu(struct task_struct *task, void *delivery)
{
	if (!task_curr(task))
		write_record(delivery);
	return 0;
}

void poketrace_deliver(const struct poketrace_record *record, void *event)
{
	struct delivery delivery = { .event = event, .record = record };
	struct task_struct *task = delivery.event->hw.target;

	if (!poketrace_event_asks_for(event, record))
		return;
	if (delivery.event->cpu >= 0) {
		smp_call_function_single(delivery.event->cpu, write_record, &delivery, true);
		return;
	}
	/* The ring follows the task. */
	while (!delivery.done) {
		task_call_func(task, write_if_off_cpu, &delivery);
		if (!delivery.done)
			smp_call_function_single(task_cpu(task), write_if_current, &delivery, true);
	}
}
