// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace calls: the calls as an indented tree. A call's opening line is held back until
 * something inside it is shown, so that a call with nothing inside takes one line, and one that the
 * filters leave out takes none.
 */
#include "call_line.h"

/* The bits of a call's @data. */
#define IS_INSIDE	1	/* It is one of --function, or one of their callees. */
#define IS_CHOSEN	2	/* It passes the filters that are known at its beginning. */
#define IS_OPENED	4	/* Its opening line has been printed. */

/**
 * struct tree - the view
 * @view: for the model
 * @model: the model
 * @json: print JSON
 * @cpu: the one that is wanted, or -1
 * @slower_than: the least duration, or zero
 * @is_counting: this walk only finds out how many calls pass the filters
 * @nr_passed: how many have so far
 * @nr_skipped: how many of those come before the last N
 */
struct tree {
	struct view view;
	struct model *model;
	bool json;
	long cpu;
	uint64_t slower_than;
	bool is_counting;
	uint64_t nr_passed;
	uint64_t nr_skipped;
};

static bool has(const struct call *call, size_t bit)
{
	return call && GPOINTER_TO_SIZE(call->data) & bit;
}

static void set(struct call *call, size_t bit)
{
	call->data = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(call->data) | bit);
}

static bool is_on_cpu(const struct tree *tree, unsigned int cpu)
{
	return tree->cpu < 0 || tree->cpu == cpu;
}

static void print(const struct tree *tree, const struct task *task, const struct call *call,
		  enum line_kind kind)
{
	struct call_line line = line_of(task, call, kind);

	line.depth = 0;
	for (const struct call *at = task->stack; at < call; at++)
		line.depth += has(at, IS_OPENED);
	print_line(tree->model->functions, &line);
}

/* Prints the opening lines that are still due, up to and with that of @last. */
static void open_up_to(const struct tree *tree, const struct task *task, struct call *last)
{
	for (struct call *call = task->stack; last && call <= last; call++) {
		if (has(call, IS_OPENED) || !has(call, IS_INSIDE))
			continue;
		print(tree, task, call, LINE_OPENS);
		set(call, IS_OPENED);
	}
}

static void print_end(const struct tree *tree, const struct task *task, struct call *call)
{
	const bool is_leaf = !has(call, IS_OPENED) && call->has_returned && !call->beginning;

	open_up_to(tree, task, is_leaf ? caller_of(task, call) : call);
	/* Every task is in some call when a snapshot ends, and that is no news. */
	if (call->has_returned || tree->slower_than)
		print(tree, task, call, is_leaf ? LINE_IS_WHOLE : LINE_CLOSES);
}

static bool passes(struct tree *tree)
{
	return ++tree->nr_passed > tree->nr_skipped && !tree->is_counting;
}

static void enter(struct view *view, struct task *task, struct call *call)
{
	struct tree *tree = view_of(struct tree, view);

	if (!call->function->is_wanted && !has(caller_of(task, call), IS_INSIDE))
		return;
	set(call, IS_INSIDE);
	if (!is_on_cpu(tree, call->cpu) || (!tree->slower_than && !passes(tree)))
		return;
	set(call, IS_CHOSEN);
	if (!tree->slower_than && !tree->json)
		open_up_to(tree, task, caller_of(task, call));
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	struct tree *tree = view_of(struct tree, view);
	bool is_shown = has(call, IS_CHOSEN);

	/* Among the last calls, show the returns of earlier ones too, such as the trigger's. */
	if (tree->slower_than)
		is_shown = is_shown && call->duration >= tree->slower_than && passes(tree);
	else if (has(call, IS_INSIDE) && call->has_returned && is_on_cpu(tree, task->cpu))
		is_shown |= !tree->json && !tree->is_counting && tree->nr_passed > tree->nr_skipped;
	if (is_shown && tree->json) {
		const struct call_line line = line_of(task, call, LINE_IS_WHOLE);

		print_item(json_line(tree->model->functions, &line));
	} else if (is_shown || has(call, IS_OPENED)) {
		print_end(tree, task, call);
	}
	view->has_enough = !tree->is_counting && ferror_unlocked(out);
}

/* The call in which a task sleeps is shown now, and not when it wakes. */
static void switched(struct view *view, const struct task_switch *change)
{
	const struct task *task = change->from;

	if (task && task->depth && has(&task->stack[task->depth - 1], IS_CHOSEN))
		open_up_to(view_of(struct tree, view), task, &task->stack[task->depth - 1]);
}

static void lost(struct view *view, unsigned int cpu, uint64_t time, uint64_t nr_records)
{
	g_autofree char *text = g_strdup_printf("LOST %lu calls and returns\n", nr_records);
	char when[TIME_SIZE];

	fprintf(out, "%s %3u ", format_time(when, time), cpu);
	print_own_text(text, RED, 0);
}

static void begin_snapshot(struct view *view, const StoredSnapshot *snapshot, size_t number)
{
	const struct tree *tree = view_of(struct tree, view);

	if (tree->model->file->summary->n_snapshots > 1)
		fprintf(out, "# snapshot %zu\n", number);
}

static void end_snapshot(struct view *view, const StoredSnapshot *snapshot, size_t number)
{
	print_trigger(view_of(struct tree, view)->model->functions, snapshot);
}

enum status run_calls(const struct options *options, const struct call_file *file)
{
	struct model model = begin_reading(options, file);
	struct tree tree = { { true, .enter = enter, .leave = leave }, &model, options->json, -1 };

	if (options->cpu)
		tree.cpu = parse_number("--cpu", options->cpu, 0, MOST_CPUS - 1);
	if (options->least_duration) {
		need_returns(file, "--slower-than");
		tree.slower_than = parse_duration("--slower-than", options->least_duration);
	}
	if (options->last) {
		uint64_t last = parse_number("--last", options->last, 1, INT64_MAX);

		tree.is_counting = true;
		walk(&model, &tree.view);
		tree.is_counting = false;
		tree.nr_skipped = tree.nr_passed - MIN(tree.nr_passed, last);
		tree.nr_passed = 0;
	}
	begin_output(options->json);
	if (options->json) {
		begin_list("calls");
	} else {
		tree.view.switched = tree.slower_than ? NULL : switched;
		tree.view.lost = lost;
		tree.view.begin_snapshot = begin_snapshot;
		tree.view.end_snapshot = end_snapshot;
	}
	walk(&model, &tree.view);
	if (options->json)
		end_list();
	if (!tree.nr_passed)
		note("none of the %lu calls passes the filters", model.nr_calls);
	if (!file->summary->has_types && !file->summary->lacks_returns)
		note("the kernel had no BTF, so a value may be from a function that returns nothing");
	return end_reading(&model, tree.nr_passed ? STATUS_OK : STATUS_NO);
}
