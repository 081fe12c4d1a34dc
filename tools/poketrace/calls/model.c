// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot begins in the middle of each task's calls, and so do the records after a gap. Such a
 * call is known only from its return, which has its function and its duration. A view needs to know
 * of it before its callees. So when there are any, a rehearsal without a view collects them first.
 * A dump also has the calls that were still open at the end, however long before they began.
 */
#include <fnmatch.h>

#include "common/output.h"
#include "model.h"
#include "stream.h"

/* No kernel stack is nearly as deep. */
#define DEEPEST		4096
#define IDLE_KEY	(1U << 31)
/* How often to show progress and to ask whether the view has enough, and about how far that is. */
#define RECORDS_BETWEEN_LOOKS	(1 << 16)
#define BYTES_IN_A_RECORD	11

struct early_call {
	struct function *function;
	uint64_t site;
	uint64_t start;
	uint8_t level;
};

/**
 * struct knowledge - what the rehearsal has found
 * @early_calls: for each run that has any, an array of struct early_call, the innermost first
 * @named_pids: the tasks that have had the wanted name at any time
 */
struct knowledge {
	GHashTable *early_calls;
	GHashTable *named_pids;
};

/**
 * struct walker - one walk
 * @model: whose
 * @view: who is told
 * @is_rehearsal: it adds to the model's knowledge
 * @lacks_returns: as in the summary
 * @snapshot: the one at hand
 * @tasks: by PID, or by CPU with IDLE_KEY
 * @gap_end: records from before this time may be missing
 * @nr_runs: so far
 * @nr_records: so far
 */
struct walker {
	struct model *model;
	struct view *view;
	bool is_rehearsal;
	bool lacks_returns;
	const StoredSnapshot *snapshot;
	GHashTable *tasks;
	uint64_t gap_end;
	size_t nr_runs;
	uint64_t nr_records;
};

static bool is_open(const struct task *task, const struct function *function)
{
	for (unsigned int i = task->depth; i--;) {
		if (task->stack[i].function == function)
			return true;
	}
	return false;
}

/* @record is its return, or NULL if it has none. */
static inline void end_call(struct walker *walker, struct task *task,
			    const struct poketrace_decoder *record)
{
	struct call *call = &task->stack[task->depth - 1];

	call->covered = task->now - call->start;
	call->asleep = task->asleep - call->asleep;
	call->has_returned = record;
	call->duration = record ? record->nanoseconds : call->covered;
	call->value = record ? record->value : 0;
	if (task->depth > 1) {
		call[-1].in_callees += call->covered - call->asleep;
		call[-1].callees_asleep += call->asleep;
	}
	if (task->is_wanted) {
		walker->model->nr_calls += counts_as_call(call);
		walker->model->nr_unfinished += !record;
		if (walker->view->leave)
			walker->view->leave(walker->view, task, call);
	}
	task->depth--;
}

static void abandon_calls(struct walker *walker, struct task *task, unsigned int depth)
{
	while (task->depth > depth)
		end_call(walker, task, NULL);
}

static void make_room(struct walker *walker, struct task *task)
{
	if (task->room == DEEPEST) {
		abandon_calls(walker, task, 0);
		return;
	}
	task->room = 2 * task->room ?: 16;
	task->stack = g_renew(struct call, task->stack, task->room);
}

static inline void begin_call(struct walker *walker, struct task *task, struct function *function,
			      uint64_t site, uint8_t level, enum beginning beginning)
{
	struct call *call;

	if (G_UNLIKELY(task->depth == task->room))
		make_room(walker, task);
	call = &task->stack[task->depth];
	call->function = function;
	call->site = site;
	call->start = task->now;
	call->callers = task->depth ? call[-1].callers | 1ULL << call[-1].function->id % 64 : 0;
	call->in_callees = 0;
	call->callees_asleep = 0;
	call->cpu = task->cpu;
	call->level = level;
	call->beginning = beginning;
	call->is_recursive = call->callers >> function->id % 64 & 1 && is_open(task, function);
	call->data = NULL;
	call->asleep = task->asleep;
	task->depth++;
	if (task->is_wanted && walker->view->enter)
		walker->view->enter(walker->view, task, call);
}

/* Opens the calls that the task is in at @time, as far as their returns will tell. */
static void begin_run(struct walker *walker, struct task *task, uint64_t time,
		      enum beginning beginning)
{
	const struct knowledge *knowledge = walker->model->knowledge;
	const GArray *early_calls;

	task->run = ++walker->nr_runs;
	early_calls = g_hash_table_lookup(knowledge->early_calls, GSIZE_TO_POINTER(task->run));
	for (size_t i = early_calls ? early_calls->len : 0; i--;) {
		const struct early_call *early = &g_array_index(early_calls, struct early_call, i);

		task->now = MAX(task->now, MIN(early->start, time));
		begin_call(walker, task, early->function, early->site, early->level, beginning);
	}
}

/* Adds a call around those that are known to be open as the task's run begins. */
static void learn_early_call(struct walker *walker, const struct task *task,
			     const struct early_call *early)
{
	GHashTable *early_calls = walker->model->knowledge->early_calls;
	GArray *list = g_hash_table_lookup(early_calls, GSIZE_TO_POINTER(task->run));

	if (!list) {
		list = g_array_new(false, false, sizeof(*early));
		g_hash_table_insert(early_calls, GSIZE_TO_POINTER(task->run), list);
	}
	if (list->len < DEEPEST / 2)
		g_array_append_val(list, *early);
}

/* The record at hand is a return, but not that of the task's innermost call. */
static void find_call(struct walker *walker, struct task *task,
		      const struct poketrace_decoder *record)
{
	const struct early_call early = {
		function_at(walker->model->functions, record->function, record->epoch),
		record->function, record->time - MIN(record->time, record->nanoseconds),
		record->level
	};
	unsigned int depth = task->depth;

	while (depth && task->stack[depth - 1].site != record->function)
		depth--;
	abandon_calls(walker, task, depth);
	if (depth)
		return;
	begin_call(walker, task, early.function, early.site, early.level, BEGAN_BEFORE_GAP);
	if (walker->is_rehearsal)
		learn_early_call(walker, task, &early);
}

static void *key_of(unsigned int pid, unsigned int cpu)
{
	return GUINT_TO_POINTER(pid & ~IDLE_KEY ?: cpu | IDLE_KEY);
}

static void end_task(struct walker *walker, struct task *task)
{
	abandon_calls(walker, task, 0);
	if (task->stream)
		task->stream->task = NULL;
	g_hash_table_remove(walker->tasks, key_of(task->pid, task->cpu));
	g_free(task->stack);
	g_free(task);
}

static bool wants_pid(const struct model *model)
{
	return model->task && !model->task[strspn(model->task, "0123456789")];
}

static void name_task(struct walker *walker, struct task *task, const char *name)
{
	const struct model *model = walker->model;

	memcpy(task->name, name, sizeof(task->name) - 1);
	if (walker->is_rehearsal && model->task && !fnmatch(model->task, task->name, 0))
		g_hash_table_add(model->knowledge->named_pids, key_of(task->pid, task->cpu));
}

static bool is_wanted(const struct model *model, const struct task *task)
{
	if (wants_pid(model))
		return task->pid == g_ascii_strtoull(model->task, NULL, 10);
	return !model->task ||
	       g_hash_table_contains(model->knowledge->named_pids, key_of(task->pid, task->cpu));
}

/* Returns the task that turns up on @cpu at @time. @next is its cell, if a switch brings it. */
static struct task *meet_task(struct walker *walker, const struct stream *stream,
			      const struct poketrace_switch_cell *next)
{
	const unsigned int pid = next ? next->pid : stream->record.pid;
	const char *name = next ? next->name : stream->record.name;
	struct task *task = g_hash_table_lookup(walker->tasks, key_of(pid, stream->cpu));
	const uint64_t time = stream->record.time;
	bool is_new = !task || (next && task->has_ended);

	if (is_new) {
		if (task)
			end_task(walker, task);
		task = g_new(struct task, 1);
		*task = (struct task) {
			.now = walker->snapshot->since, .pid = pid & ~IDLE_KEY, .cpu = stream->cpu,
			.name = "?", .is_off = next,
		};
		task->is_wanted = is_wanted(walker->model, task);
		g_hash_table_insert(walker->tasks, key_of(pid, stream->cpu), task);
	}
	task->cpu = stream->cpu;
	task->tgid = next ? next->tgid : task->tgid;
	if (name)
		name_task(walker, task, name);
	if (task->now < walker->gap_end) {
		abandon_calls(walker, task, 0);
		task->now = MAX(task->now, time);
		task->is_off = false;
		begin_run(walker, task, time, BEGAN_BEFORE_GAP);
	} else if (is_new) {
		begin_run(walker, task, time, BEGAN_BEFORE_SNAPSHOT);
	}
	return task;
}

/* A task makes a few calls after its last switch, so it ends only when another one has its CPU. */
static void let_go(struct walker *walker, struct stream *stream)
{
	if (stream->task && stream->task->has_ended)
		end_task(walker, stream->task);
	if (stream->task)
		stream->task->stream = NULL;
	stream->task = NULL;
}

static void pass_time(struct task *task, uint64_t time)
{
	if (time <= task->now)
		return;
	task->asleep += task->is_off ? time - task->now : 0;
	task->now = time;
}

/* Without cells for them, a switch shows only in that the next record is another task's. */
static void infer_switch(struct walker *walker, const struct stream *stream, struct task *from,
			 struct task *to)
{
	const struct task_switch change = { stream->record.time, stream->cpu, from, to };

	to->is_off |= !!from;
	pass_time(to, change.time);
	to->is_off = false;
	if (from)
		from->is_off = true;
	if (walker->view->switched)
		walker->view->switched(walker->view, &change);
}

static struct task *take_up_task(struct walker *walker, struct stream *stream)
{
	struct task *task, *before = stream->task;

	stream->name = stream->record.name;
	if (before && before->pid == stream->record.pid) {
		if (stream->name)
			name_task(walker, before, stream->name);
		return before;
	}
	if (before && before->has_ended)
		before = NULL;
	let_go(walker, stream);
	task = meet_task(walker, stream, NULL);
	if (task->stream)
		task->stream->task = NULL;
	task->stream = stream;
	stream->task = task;
	if (walker->model->file->summary->lacks_switches)
		infer_switch(walker, stream, before, task);
	return task;
}

/* Returns the task of the record at hand, and brings its time up to that record's. */
static inline struct task *task_of(struct walker *walker, struct stream *stream)
{
	struct task *task = stream->task;

	if (G_UNLIKELY(!task || task->pid != stream->record.pid ||
		       stream->name != stream->record.name))
		task = take_up_task(walker, stream);
	task->now = MAX(task->now, stream->record.time);
	return task;
}

static void take_switch(struct walker *walker, struct stream *stream)
{
	const struct poketrace_switch_cell *cell = stream->record.next_task;
	struct task_switch change = { stream->record.time, stream->cpu, .state = cell->tag };
	struct task *from = NULL, *to;

	if (!(cell->tag & POKETRACE_SWITCH_FROM_OTHER))
		from = task_of(walker, stream);
	if (!(cell->tag & POKETRACE_SWITCH_TO_OTHER) &&
	    !(from && key_of(cell->pid, stream->cpu) == key_of(from->pid, from->cpu))) {
		to = meet_task(walker, stream, cell);
		pass_time(to, change.time);
		to->is_off = false;
		change.to = to;
	}
	if (from) {
		from->is_off = true;
		from->has_ended = change.state == 'X';
		change.from = from;
	}
	if (walker->view->switched)
		walker->view->switched(walker->view, &change);
}

/* A call of function_flight's ends at once, since nothing more is known of it. */
static void end_bare_call(struct walker *walker, struct task *task,
			  struct poketrace_decoder *record)
{
	record->nanoseconds = 0;
	record->value = function_at(walker->model->functions, record->caller, record->epoch)->id;
	end_call(walker, task, record);
}

static inline void take_record(struct walker *walker, struct stream *stream)
{
	const struct poketrace_decoder *record = &stream->record;
	struct task *task;

	if (G_UNLIKELY(stream->kind == POKETRACE_DECODED_SWITCH)) {
		take_switch(walker, stream);
		return;
	}
	task = task_of(walker, stream);
	if (stream->kind == POKETRACE_DECODED_CALL) {
		begin_call(walker, task,
			   function_at(walker->model->functions, record->function, record->epoch),
			   record->function, record->level, BEGAN_HERE);
		if (G_UNLIKELY(walker->lacks_returns))
			end_bare_call(walker, task, &stream->record);
		return;
	}
	if (G_UNLIKELY(!task->depth || task->stack[task->depth - 1].site != record->function))
		find_call(walker, task, record);
	end_call(walker, task, record);
}

/* Any task may have run on that CPU meanwhile, so meet_task() trusts no stack from before. */
static void take_gap(struct walker *walker, struct stream *stream, uint64_t time)
{
	walker->gap_end = MAX(walker->gap_end, stream->record.time);
	walker->model->nr_lost += stream->lost;
	if (walker->view->lost)
		walker->view->lost(walker->view, stream->cpu, time, stream->lost);
	let_go(walker, stream);
	stream->has_gap = false;
	stream->lost = 0;
}

/*
 * Takes records of the earliest stream until another one is earlier. What one task does between two
 * switches is in order anyway, so for most views that goes in one piece.
 */
static void take_turn(struct walker *walker, struct streams *streams)
{
	const uint64_t others = time_of_others(streams);
	const bool needs_order = walker->view->needs_order;
	struct stream *stream = streams->heap[0];
	unsigned int pid;
	uint64_t time;
	bool goes_on;

	do {
		pid = stream->record.pid;
		time = stream->record.time;
		take_record(walker, stream);
		goes_on = advance(stream);
		if (G_UNLIKELY(!(++walker->nr_records % RECORDS_BETWEEN_LOOKS))) {
			show_progress("Reading calls", walker->nr_records * BYTES_IN_A_RECORD, 0);
			break;
		}
	} while (goes_on && !stream->has_gap &&
		 (stream->record.time <= others ||
		  (!needs_order && stream->record.pid == pid &&
		   stream->kind != POKETRACE_DECODED_SWITCH)));
	if (goes_on && stream->has_gap)
		take_gap(walker, stream, time);
	reorder_streams(streams, !goes_on);
}

static int by_last_record(const void *a, const void *b)
{
	const struct task *left = a, *right = b;

	return (left->now > right->now) - (left->now < right->now) ?: (int)(left->pid - right->pid);
}

/* Are the task's last records in the file? Otherwise it may have gone on, unseen, on any CPU. */
static bool is_seen_to_end(const struct walker *walker, const struct task *task)
{
	return !task->has_ended &&
	       (task->now >= walker->gap_end || (task->stream && !task->is_off));
}

static bool goes_on_as(const struct task *task, const uint64_t *sites, size_t nr)
{
	for (size_t i = 0; i < MIN(nr, task->depth); i++) {
		if (sites[i] != task->stack[i].site)
			return false;
	}
	return !nr || task->depth;
}

/* The rehearsal has seen the inner ones of these calls begin. The rest lie around the whole run. */
static void learn_open_calls(struct walker *walker, const StoredTask *stored)
{
	const struct task *task = g_hash_table_lookup(walker->tasks,
						      key_of(stored->pid, stored->cpu));
	const size_t nr = MIN(stored->n_open_calls, DEEPEST);
	size_t unseen = 0;

	if (!task || !is_seen_to_end(walker, task))
		return;
	while (!goes_on_as(task, stored->open_calls + unseen, nr - unseen))
		unseen++;
	while (unseen--) {
		const uint64_t site = stored->open_calls[unseen];

		learn_early_call(walker, task, &(struct early_call) {
			function_at(walker->model->functions, site, stored->epoch), site });
	}
}

static void walk_snapshot(struct walker *walker, size_t index)
{
	const StoredSnapshot *snapshot = walker->model->file->summary->snapshots[index];
	struct view *view = walker->view;
	g_autoptr(GList) left = NULL;
	struct streams streams;

	walker->snapshot = snapshot;
	walker->gap_end = MIN(snapshot->whole_since, snapshot->until);
	if (view->begin_snapshot)
		view->begin_snapshot(view, snapshot, index + 1);
	open_streams(&streams, walker->model->file, snapshot);
	for (size_t i = 0; i < streams.nr_left; i++) {
		if (streams.heap[i]->has_gap)
			take_gap(walker, streams.heap[i], snapshot->since);
	}
	while (streams.nr_left && !view->has_enough)
		take_turn(walker, &streams);

	for (size_t i = 0; walker->is_rehearsal && i < snapshot->n_tasks; i++)
		learn_open_calls(walker, snapshot->tasks[i]);
	left = g_list_sort(g_hash_table_get_values(walker->tasks), by_last_record);
	for (GList *each = left; each; each = each->next) {
		struct task *task = each->data;

		if (is_seen_to_end(walker, task) && !snapshot->was_cut_short)
			pass_time(task, snapshot->until);
		end_task(walker, task);
	}
	walker->model->nr_damaged += close_streams(&streams);
	if (view->end_snapshot)
		view->end_snapshot(view, snapshot, index + 1);
}

static void walk_once(struct model *model, struct view *view, bool is_rehearsal)
{
	g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);
	struct walker walker = {
		model, view, is_rehearsal, model->file->summary->lacks_returns, .tasks = tasks
	};

	model->nr_calls = 0;
	model->nr_unfinished = 0;
	model->nr_lost = 0;
	model->nr_damaged = 0;
	for (size_t i = model->first; i < model->end; i++)
		walk_snapshot(&walker, i);
}

void walk(struct model *model, struct view *view)
{
	const StoredSummary *summary = model->file->summary;

	if (!model->knowledge) {
		model->knowledge = g_new(struct knowledge, 1);
		*model->knowledge = (struct knowledge) {
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
			g_hash_table_new(NULL, NULL),
		};
		if (!summary->is_whole || summary->has_gaps || (model->task && !wants_pid(model)))
			walk_once(model, &(struct view) { view->needs_order }, true);
	}
	walk_once(model, view, false);
}

void forget_walks(struct model *model)
{
	if (!model->knowledge)
		return;
	g_hash_table_unref(model->knowledge->early_calls);
	g_hash_table_unref(model->knowledge->named_pids);
	g_clear_pointer(&model->knowledge, g_free);
}
