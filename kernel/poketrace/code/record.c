// SPDX-License-Identifier: GPL-2.0
/* Writes text-poke records, KSYMBOL records and labels to perf's events. */
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>

#include "events/internal.h"
#include "record.h"

/*
 * An upper bound on what a KSYMBOL record and a text-poke record take together, apart from the code
 * itself, even if the sample id has every field.
 */
#define BIRTH_OVERHEAD	256

/*
 * A label says what a KSYMBOL record would. It is sent as the old bytes of a text poke at address
 * zero; module_text.c says why.
 */
struct label {
	u32 size;
	u16 kind;
	u16 flags;
	u64 addr;
	char name[KSYM_NAME_LEN];
};

struct delivery {
	struct perf_event *event;
	const struct poketrace_record *record;
	bool done;
};

bool poketrace_event_asks_for(const struct perf_event *event, const struct poketrace_record *record)
{
	return record->type == POKETRACE_RECORD_SYMBOL ? event->attr.ksymbol :
							 event->attr.text_poke;
}

/* Returns the event's ring buffer if it is enabled and has one, and otherwise NULL. */
const void *poketrace_ring_in_use(const struct perf_event *event)
{
	return READ_ONCE(event->state) > PERF_EVENT_STATE_OFF ? READ_ONCE(event->rb) : NULL;
}

static bool current_task_has(const struct perf_event *opened)
{
	struct perf_event_context *ctx;
	struct perf_event *event;

	guard(rcu)();
	ctx = READ_ONCE(current->perf_event_ctxp);
	if (!ctx)
		return false;
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if ((event->parent ?: event) == opened && event->state > PERF_EVENT_STATE_OFF)
			return true;
	}
	return false;
}

/* Does @event watch this CPU and this task? perf hands its records only to such events. */
bool poketrace_event_is_local(const struct perf_event *event)
{
	if (event->cpu >= 0 && event->cpu != smp_processor_id())
		return false;
	return event->attach_state & PERF_ATTACH_TASK ? current_task_has(event) : !!event->ctx;
}

/*
 * Is there room to announce @bytes of code? A quarter of the ring is left for perf's other records.
 * Three quarters is still more than the half at which perf, by default, wakes the reader, so the
 * reader will make room.
 */
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes)
{
	struct perf_buffer *ring;
	unsigned long used;

	/* perf frees a ring buffer after an RCU grace period. */
	guard(rcu)();
	ring = READ_ONCE(event->rb);
	if (!ring)
		return false;
	/* A ring that is written backwards has its head below its tail. */
	used = abs((long)(local_read(&ring->head) - READ_ONCE(ring->user_page->data_tail)));
	/*
	 * Waiting cannot help if the ring is empty, or is one that overwrites and is never drained.
	 */
	return !used || ring->overwrite ||
	       used + bytes + BIRTH_OVERHEAD <= perf_data_size(ring) / 4 * 3;
}

/*
 * The label goes in the old bytes, and not in a field of its own after them, because perf 7.3
 * expects the sample id right after a text poke's bytes.
 */
static noinline void write_label(const struct poketrace_record *record, struct perf_event *event)
{
	struct label label = {
		.size = record->old_len + record->new_len,
		.kind = record->kind,
		.flags = (record->old_len ? POKETRACE_LABEL_ENDS : 0) |
			 (record->too_large ? POKETRACE_LABEL_TOO_LARGE : 0),
		.addr = record->addr,
	};

	strscpy(label.name, record->name);
	perf_event_text_poke_to(event, NULL, &label,
				offsetof(struct label, name) + strlen(label.name) + 1, NULL, 0);
}

/*
 * Writes @record to @event. A perf ring takes writers from only one CPU at a time, so the caller
 * must keep the others out, as poketrace_deliver() does. If @event is NULL, perf writes a text poke
 * or a KSYMBOL to all local events.
 */
void poketrace_emit(const struct poketrace_record *record, struct perf_event *event)
{
	switch (record->type) {
	case POKETRACE_RECORD_POKE:
		perf_event_text_poke_to(event, (void *)record->addr, record->old_bytes,
					record->old_len, record->new_bytes, record->new_len);
		break;
	case POKETRACE_RECORD_SYMBOL:
		perf_event_ksymbol_to(event, record->kind, record->addr,
				      record->old_len + record->new_len, record->old_len,
				      record->name);
		break;
	case POKETRACE_RECORD_LABEL:
		write_label(record, event);
		break;
	}
}

static void write_record(void *data)
{
	struct delivery *delivery = data;

	poketrace_emit(delivery->record, delivery->event);
	delivery->done = true;
}

static void write_if_current(void *data)
{
	struct delivery *delivery = data;

	if (current == delivery->event->hw.target)
		write_record(delivery);
}

/* task_call_func() keeps @task from starting to run, and so from writing to the ring meanwhile. */
static int write_if_off_cpu(struct task_struct *task, void *delivery)
{
	if (!task_curr(task))
		write_record(delivery);
	return 0;
}

/* Writes @record to @event from any CPU, without racing with the ring's usual writer. */
void poketrace_deliver(const struct poketrace_record *record, struct perf_event *event)
{
	struct delivery delivery = { .event = event, .record = record };
	struct task_struct *task = event->hw.target;

	if (!poketrace_event_asks_for(event, record))
		return;
	if (event->cpu >= 0) {
		smp_call_function_single(event->cpu, write_record, &delivery, true);
		return;
	}
	/*
	 * This event follows a task, and its ring is written on whichever CPU runs that. Write
	 * while the task is off its CPU, or else interrupt it there. Try again if it has moved.
	 */
	while (!delivery.done) {
		task_call_func(task, write_if_off_cpu, &delivery);
		if (!delivery.done)
			smp_call_function_single(task_cpu(task), write_if_current, &delivery, true);
	}
}
