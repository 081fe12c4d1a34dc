// SPDX-License-Identifier: GPL-2.0
#include "common/spelling.h"
#include "reading.h"

static void check_pattern(const StoredSummary *summary, const char *pattern)
{
	struct guess guess = { pattern };

	for (size_t i = 0; i < summary->n_symbols; i++) {
		if (name_matches(pattern, summary->symbols[i]->name))
			return;
	}
	for (size_t i = 0; i < summary->n_symbols; i++)
		offer_name(&guess, summary->symbols[i]->name);
	fail("the recorded kernel has no traceable function '%s'; %s", pattern,
	     advice(&guess, "poketrace report lists those that ran"));
}

struct model begin_reading(const struct options *options, const struct call_file *file)
{
	struct model model = { file, .end = file->summary->n_snapshots, .task = options->task };

	if (options->snapshot) {
		model.end = parse_number("--snapshot", options->snapshot, 1, MAX(model.end, 1));
		model.end = MIN(model.end, file->summary->n_snapshots);
		model.first = model.end - !!model.end;
	}
	if (options->task && !*options->task)
		fail("--task needs a PID or a name");
	for (char **pattern = options->functions; pattern && *pattern; pattern++)
		check_pattern(file->summary, *pattern);
	model.functions = functions_new(file->summary, options->functions);
	return model;
}

void need_returns(const struct call_file *file, const char *what)
{
	if (file->summary->lacks_returns)
		fail("%s needs returns, which function_flight does not record; use function_graph_flight",
		     what);
}

const char *level_name(unsigned int level)
{
	if (level & POKETRACE_LEVEL_NMI)
		return "nmi";
	if (level & POKETRACE_LEVEL_HARDIRQ)
		return "hardirq";
	return level & POKETRACE_LEVEL_SOFTIRQ ? "softirq" : "task";
}

char *describe_trigger(struct functions *functions, const StoredTrigger *trigger)
{
	const struct function *function = function_at(functions, trigger->function, trigger->epoch);
	g_autofree char *event = NULL;
	char result[48];

	if (trigger->kind == STORED_TRIGGER__KIND__WARNING)
		event = g_strdup("the kernel warned");
	else if (trigger->kind == STORED_TRIGGER__KIND__CRASH)
		event = g_strdup("the kernel crashed");
	else if (trigger->kind == STORED_TRIGGER__KIND__SLOW_RETURN)
		event = g_strdup_printf("%s took %s", function->label,
					duration_text(trigger->nanoseconds));
	else if (trigger->kind == STORED_TRIGGER__KIND__FAILURE)
		event = g_strdup_printf("%s returned %s", function->label,
					format_result(result, function, trigger->value) ?: "");
	else
		event = g_strdup_printf("%s was called", function->label);
	return g_strdup_printf("%s, in task %u on CPU %u", event, trigger->pid, trigger->cpu);
}

static json_t *json_trigger(struct functions *functions, const StoredTrigger *trigger)
{
	static const char * const kinds[] = { "on", "slower-than", "on-error", "on-warn", "crash" };
	g_autofree char *description = NULL;
	json_t *duration = json_null();
	const char *name = NULL;

	if (!trigger)
		return json_null();
	description = describe_trigger(functions, trigger);
	if (trigger->function)
		name = function_at(functions, trigger->function, trigger->epoch)->name;
	if (trigger->kind == STORED_TRIGGER__KIND__SLOW_RETURN ||
	    trigger->kind == STORED_TRIGGER__KIND__FAILURE)
		duration = json_integer(trigger->nanoseconds);
	return json_pack("{ss so sI sI so ss}", "kind", kinds[trigger->kind % G_N_ELEMENTS(kinds)],
			 "function", json_text(name), "pid", (json_int_t)trigger->pid,
			 "cpu", (json_int_t)trigger->cpu, "nanoseconds", duration,
			 "description", description);
}

json_t *json_snapshots(struct functions *functions, size_t first, size_t end)
{
	json_t *list = json_array();

	for (size_t i = first; i < end; i++) {
		const StoredSnapshot *snapshot = functions->summary->snapshots[i];

		json_array_append_new(list, json_pack("{sIsIsIso}", "number", (json_int_t)i + 1,
						      "since", (json_int_t)snapshot->since,
						      "until", (json_int_t)snapshot->until, "trigger",
						      json_trigger(functions, snapshot->trigger)));
	}
	return list;
}

struct losses {
	uint64_t too_deep;
	bool was_cut_short;
};

static struct losses losses_of(const struct model *model)
{
	struct losses losses = {};

	for (size_t i = model->first; i < model->end; i++) {
		losses.too_deep += model->file->summary->snapshots[i]->dropped;
		losses.was_cut_short |= model->file->summary->snapshots[i]->was_cut_short;
	}
	return losses;
}

char *describe_losses(const struct model *model)
{
	const struct losses losses = losses_of(model);
	g_autoptr(GString) text = g_string_new(NULL);

	if (model->nr_lost)
		g_string_append_printf(text, "; %lu calls and returns were lost", model->nr_lost);
	if (model->nr_damaged)
		g_string_append_printf(text, "; %lu blocks are damaged", model->nr_damaged);
	if (losses.too_deep)
		g_string_append_printf(text, "; %lu calls were too deep to record",
				       losses.too_deep);
	if (losses.was_cut_short)
		g_string_append(text, "; the recording was switched off early, as by an oops");
	return text->len ? g_strdup(text->str + 2) : NULL;
}

static void note_limits(const struct model *model)
{
	const StoredSummary *summary = model->file->summary;
	char time[TIME_SIZE];

	if (summary->lacks_returns)
		note("function_flight records no returns, so the calls have no durations");
	else if (summary->is_untimed)
		note("noflight-clock was set, so a time is that of the last reading of the clock");
	for (size_t i = model->first; !model->is_only_of_end && i < model->end; i++) {
		const StoredSnapshot *snapshot = summary->snapshots[i];

		if (snapshot->whole_since > snapshot->since)
			note("before %s, some CPUs have overwritten their calls",
			     format_time(time, snapshot->whole_since));
	}
}

enum status end_reading(struct model *model, enum status status)
{
	const struct losses losses = losses_of(model);
	g_autofree char *missing = describe_losses(model);

	if (is_printing_json()) {
		print_member("snapshots",
			     json_snapshots(model->functions, model->first, model->end));
		print_member("lost", json_pack("{sIsIsIsb}", "records", (json_int_t)model->nr_lost,
					       "too_deep", (json_int_t)losses.too_deep,
					       "damaged_blocks", (json_int_t)model->nr_damaged,
					       "cut_short", losses.was_cut_short));
	}
	if (missing)
		note("this is not whole: %s", missing);
	if (model->file->summary->is_filtered)
		note("only the functions of --filter were recorded");
	note_limits(model);
	if (model->task && !model->nr_calls) {
		note("no task '%s' made a call; a task's name has at most 15 characters",
		     model->task);
		status = STATUS_NO;
	}
	forget_walks(model);
	functions_free(model->functions);
	return end_output(status, model->nr_damaged ? "the file is damaged" : NULL);
}
