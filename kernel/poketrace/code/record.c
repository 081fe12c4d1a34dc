// SPDX-License-Identifier: GPL-2.0
/* Writing a record to perf's events. */
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>

#include "events/internal.h"
#include "record.h"

/* Ample for all but the code in a birth's two records, with every field of a sample id. */
#define BIRTH_OVERHEAD	256

/* What a KSYMBOL would say, as the old bytes of a text poke at address zero. */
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

/* NULL unless the event is recording. */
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

/* Does it watch this CPU and this task? perf hands records only to such events. */
bool poketrace_event_is_local(const struct perf_event *event)
{
	if (event->cpu >= 0 && event->cpu != smp_processor_id())
		return false;
	return event->attach_state & PERF_ATTACH_TASK ? current_task_has(event) : !!event->ctx;
}

/*
 * For the birth of @bytes of code. A quarter of the ring is left for other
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

/* perf 7.3 expects the sample id right after a poke's bytes, so nothing can go between them. */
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
 * With no @event, perf gives a poke or a symbol to the local ones. Otherwise the caller must
 * keep other CPUs from writing to the event's ring, which takes writers from one at a time.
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

/* The scheduler's locks keep @task from starting to run meanwhile. */
static int write_if_off_cpu(struct task_struct *task, void *delivery)
{
	if (!task_curr(task))
		write_record(delivery);
	return 0;
}

/* Writes to one event, wherever that runs. */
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
	/* The ring follows the task. */
	while (!delivery.done) {
		task_call_func(task, write_if_off_cpu, &delivery);
		if (!delivery.done)
			smp_call_function_single(task_cpu(task), write_if_current, &delivery, true);
	}
}
