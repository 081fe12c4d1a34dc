// SPDX-License-Identifier: GPL-2.0
#include "common/output.h"
#include "rescue.h"

void begin_rescue(struct rescue *rescue, struct writer *writer)
{
	rescue->writer = writer;
	rescue->snapshot = add_message(&writer->summary, snapshots, stored_snapshot__init);
	rescue->snapshot->since = INT64_MAX;
	rescue->nr_waiting = 0;
	rescue->last = (struct poketrace_block) {};
	rescue->has_switches = false;
}

static void flush(struct rescue *rescue)
{
	write_blocks(rescue->writer, rescue->waiting, rescue->nr_waiting);
	rescue->nr_waiting = 0;
}

static void take_times(struct rescue *rescue, struct poketrace_decoder *record, bool is_first)
{
	StoredSnapshot *snapshot = rescue->snapshot;
	/* A ring's first block has the number 1. */
	bool follows_loss = is_first && record->block->number > 1;
	uint64_t since = INT64_MAX, until = 0;
	enum poketrace_decoded kind;

	while ((kind = poketrace_decode(record)) < POKETRACE_DECODED_END) {
		since = MIN(since, record->time);
		until = MAX(until, record->time);
		rescue->has_switches |= kind == POKETRACE_DECODED_SWITCH;
	}
	if (kind == POKETRACE_DECODED_DAMAGE || since > until || until > INT64_MAX)
		return;
	snapshot->since = MIN(snapshot->since, since);
	snapshot->until = MAX(snapshot->until, until);
	if (follows_loss)
		snapshot->whole_since = MAX(snapshot->whole_since, since);
}

/* A damaged block is written too, so that the readers count it as they do in any file. */
void rescue_block(struct rescue *rescue, const union block *block)
{
	const struct poketrace_block *header = &block->header;
	const bool is_first = !rescue->last.magic || rescue->last.cpu != header->cpu;
	StoredSummary *summary = &rescue->writer->summary;
	struct poketrace_decoder record;
	enum poketrace_block_fault fault = poketrace_decoder_start(&record, header);

	if (fault == POKETRACE_BLOCK_HAS_OTHER_VERSION && !rescue->writer->nr_records &&
	    !rescue->last.magic)
		fail("the rings have format version %u, and this program reads version %u",
		     header->version, POKETRACE_RING_VERSION);
	if (is_first || rescue->nr_waiting == BLOCKS_AT_ONCE)
		flush(rescue);
	rescue->waiting[rescue->nr_waiting++] = *block;
	if (fault)
		return;
	summary->lacks_returns = !(header->flags & POKETRACE_BLOCK_GRAPH);
	summary->is_untimed |= !record.is_timed;
	summary->has_gaps |= !is_first && header->number != rescue->last.number + 1;
	take_times(rescue, &record, is_first);
	rescue->last = *header;
}

static StoredTask *task_of(StoredSnapshot *snapshot, const struct poketrace_ending *ending)
{
	StoredTask *task;

	for (size_t i = 0; i < snapshot->n_tasks; i++) {
		task = snapshot->tasks[i];
		if (task->pid == ending->pid && (task->pid || task->cpu == ending->cpu))
			return task;
	}
	task = add_message(snapshot, tasks, stored_task__init);
	task->pid = ending->pid;
	task->cpu = ending->cpu;
	return task;
}

/* The task may have gone on since, or have died, so only the ending has its calls at the fault. */
static void take_ending(StoredSnapshot *snapshot, const struct poketrace_ending *ending)
{
	StoredTask *task = task_of(snapshot, ending);
	StoredTrigger *trigger = g_new(StoredTrigger, 1);

	stored_trigger__init(trigger);
	trigger->kind = ending->kind == POKETRACE_ENDED_BY_CRASH ? STORED_TRIGGER__KIND__CRASH :
								   STORED_TRIGGER__KIND__WARNING;
	trigger->cpu = ending->cpu;
	trigger->pid = ending->pid;
	snapshot->trigger = trigger;
	snapshot->until = MAX(snapshot->until, MIN(ending->time, INT64_MAX));
	task->epoch = ending->epoch;
	task->n_open_calls = MIN(ending->nr_open, POKETRACE_MOST_OPEN_CALLS);
	task->open_calls = g_memdup2(ending->open, sizeof(ending->open));
}

void end_rescue(struct rescue *rescue, const struct poketrace_ending *ending)
{
	const StoredSummary *summary = &rescue->writer->summary;
	StoredSnapshot *snapshot = rescue->snapshot;
	const uint64_t earliest =
		summary->n_snapshots > 1 ? summary->snapshots[summary->n_snapshots - 2]->until : 0;

	flush(rescue);
	if (ending->kind == POKETRACE_ENDED_BY_CRASH || ending->kind == POKETRACE_ENDED_BY_WARNING)
		take_ending(snapshot, ending);
	snapshot->until = MAX(snapshot->until, earliest);
	snapshot->since = CLAMP(snapshot->since, earliest, snapshot->until);
}
