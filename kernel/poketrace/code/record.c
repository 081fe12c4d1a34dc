// SPDX-License-Identifier: GPL-2.0
/* Writes text-poke, KSYMBOL and MMAP records to perf's events. */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>

#include "events/internal.h"
#include "record.h"

/*
 * An upper bound on what a KSYMBOL record and a text-poke record take together, apart from the code
 * itself, even if the sample id has every field.
 */
#define BIRTH_OVERHEAD	256

struct delivery {
	struct perf_event *event;
	const struct poketrace_record *records;
	unsigned int nr;
	bool done;
};

bool poketrace_event_asks_for(const struct perf_event *event, const struct poketrace_record *record)
{
	if (record->type != POKETRACE_RECORD_SYMBOL)
		return event->attr.text_poke;
	return event->attr.ksymbol && (event->attr.text_poke || !record->for_decoders);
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

static unsigned long bytes_unread(const struct perf_buffer *ring)
{
	/* A ring that is written backwards has its head below its tail. */
	return abs((long)(local_read(&ring->head) - READ_ONCE(ring->user_page->data_tail)));
}

/*
 * Returns how many more bytes we may write. A quarter of the ring is left for perf's other records.
 * Three quarters is still more than the half at which perf, by default, wakes the reader, so the
 * reader will make room.
 */
unsigned long poketrace_ring_room(struct perf_event *event)
{
	struct perf_buffer *ring;
	unsigned long ours;

	/* perf frees a ring buffer after an RCU grace period. */
	guard(rcu)();
	ring = READ_ONCE(event->rb);
	ours = ring ? perf_data_size(ring) / 4 * 3 : 0;
	return ours ? ours - min(ours, bytes_unread(ring)) : 0;
}

/* Should @bytes of code be announced now, and not after a wait for the reader? */
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes)
{
	struct perf_buffer *ring;

	guard(rcu)();
	ring = READ_ONCE(event->rb);
	/* Waiting cannot help if the ring is empty, or is one that overwrites and is never read. */
	return ring && (!bytes_unread(ring) || ring->overwrite ||
			bytes + BIRTH_OVERHEAD <= poketrace_ring_room(event));
}

static noinline void write_map(const struct poketrace_record *record, struct perf_event *event)
{
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 addr, len, offset;
		char name[ALIGN(MODULE_NAME_LEN + 2, sizeof(u64))];
	} map = { .pid = -1, .addr = record->addr, .len = record->new_len };
	struct perf_output_handle handle;
	struct perf_sample_data sample;

	strscpy(map.name, record->name);
	perf_event_header__init(&map.header, &sample, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
				sizeof(map), event);
	if (perf_output_begin(&handle, &sample, event, map.header.size))
		return;
	perf_output_put(&handle, map);
	perf_event__output_id_sample(event, &handle, &sample);
	perf_output_end(&handle);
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
		perf_event_ksymbol_to(event, record->symbol_type, record->addr,
				      record->old_len + record->new_len, record->old_len,
				      record->name);
		break;
	case POKETRACE_RECORD_MAP:
		write_map(record, event);
		break;
	}
}

static void write_records(void *data)
{
	struct delivery *delivery = data;

	for (unsigned int i = 0; i < delivery->nr; i++)
		poketrace_emit(&delivery->records[i], delivery->event);
	delivery->done = true;
}

static void write_if_current(void *data)
{
	struct delivery *delivery = data;

	if (current == delivery->event->hw.target)
		write_records(delivery);
}

/* task_call_func() keeps @task from starting to run, and so from writing to the ring meanwhile. */
static int write_if_off_cpu(struct task_struct *task, void *delivery)
{
	if (!task_curr(task))
		write_records(delivery);
	return 0;
}

/*
 * Writes @records to @event from any CPU, without racing with the ring's usual writer. They have
 * to be of one type, and few, since interrupts are off meanwhile.
 */
void poketrace_deliver_all(const struct poketrace_record *records, unsigned int nr,
			   struct perf_event *event)
{
	struct delivery delivery = { .event = event, .records = records, .nr = nr };
	struct task_struct *task = event->hw.target;

	if (!poketrace_event_asks_for(event, records))
		return;
	if (event->cpu >= 0) {
		smp_call_function_single(event->cpu, write_records, &delivery, true);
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
