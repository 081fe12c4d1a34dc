// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace last: how a snapshot ends on each CPU. Above a CPU's last lines come the calls that its
 * task was still in, since a hang can lie far outside of those lines. The CPU of a fault is last.
 */
#include "calls/symbols.h"
#include "call_line.h"

#define USUAL_LINES	30
#define MOST_LINES	1000000
#define MOST_BLOCKED	20

/* A call's data is this if it gets no line, and otherwise the number of its line, plus one. */
#define IS_LEFT_OUT	GSIZE_TO_POINTER(SIZE_MAX)

/**
 * struct cpu - what is kept of one
 * @lines: a ring of the last ones, of which line n is at n % the number that is wanted
 * @nr_lines: how many there have been
 * @open: of struct call_line: the calls that the task of the last line never left, innermost first
 * @place: where it was, or NULL
 */
struct cpu {
	GArray *lines;
	uint64_t nr_lines;
	GArray *open;
	const StoredPlace *place;
};

/* @handler is the outermost of the calls that handled the fault, or NULL. */
struct last {
	struct view view;
	struct model *model;
	const StoredSnapshot *snapshot;
	const struct function *handler;
	uint64_t nr_wanted;
	struct cpu cpus[MOST_CPUS];
};

static struct call_line *line_at(const struct last *last, const struct cpu *cpu, uint64_t number)
{
	return &g_array_index(cpu->lines, struct call_line, number % last->nr_wanted);
}

static struct call_line *last_line(const struct last *last, const struct cpu *cpu)
{
	return cpu->nr_lines ? line_at(last, cpu, cpu->nr_lines - 1) : NULL;
}

static uint64_t first_shown(const struct last *last, const struct cpu *cpu)
{
	return cpu->nr_lines - MIN(cpu->nr_lines, last->nr_wanted);
}

static void add_line(struct last *last, struct task *task, struct call *call, enum line_kind kind)
{
	struct cpu *cpu = &last->cpus[task->cpu];

	if (!cpu->lines) {
		cpu->lines = g_array_new(false, false, sizeof(struct call_line));
		cpu->open = g_array_new(false, false, sizeof(struct call_line));
	}
	if (cpu->nr_lines < last->nr_wanted)
		g_array_set_size(cpu->lines, cpu->nr_lines + 1);
	*line_at(last, cpu, cpu->nr_lines++) = line_of(task, call, kind);
	if (cpu->open->len)
		g_array_set_size(cpu->open, 0);
}

static struct call_line *opening_of(const struct last *last, const struct call *call)
{
	const struct cpu *cpu = &last->cpus[call->cpu];
	const uint64_t after = GPOINTER_TO_SIZE(call->data);

	return after > first_shown(last, cpu) ? line_at(last, cpu, after - 1) : NULL;
}

static void enter(struct view *view, struct task *task, struct call *call)
{
	struct last *last = view_of(struct last, view);
	const struct call *caller = caller_of(task, call);

	if (caller && (caller->data == IS_LEFT_OUT ||
		       (caller->function == last->handler &&
			task->pid == last->snapshot->trigger->pid)))
		call->data = IS_LEFT_OUT;
	if (call->beginning || call->data)
		return;
	add_line(last, task, call, LINE_OPENS);
	call->data = GSIZE_TO_POINTER(last->cpus[task->cpu].nr_lines);
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	struct last *last = view_of(struct last, view);
	struct cpu *cpu = &last->cpus[task->cpu];
	struct call_line *opening, *line = last_line(last, cpu);

	if (call->data == IS_LEFT_OUT)
		return;
	opening = opening_of(last, call);
	/* For JSON, which has all of a call in one item. */
	if (opening)
		opening->call = *call;
	if (call->has_returned && opening && opening == line) {
		line->kind = LINE_IS_WHOLE;
	} else if (call->has_returned) {
		add_line(last, task, call, LINE_CLOSES);
	} else if (line && line->pid == task->pid) {
		struct call_line open = line_of(task, call, LINE_OPENS);

		g_array_append_val(cpu->open, open);
	}
}

static bool is_among_lines(const struct last *last, unsigned int cpu, const struct call *call)
{
	return call->cpu == cpu && opening_of(last, call);
}

static char *describe_place(const struct last *last, const StoredPlace *place)
{
	const StoredSymbol *symbol = symbol_at(last->model->file->summary, place->address);

	/* On both architectures, the kernel has the upper half of the addresses. */
	if (!symbol)
		return g_strdup((int64_t)place->address < 0 ? "code without a name" : "user space");
	return g_strdup_printf(*symbol->module ? "%s+0x%lx [%s]" : "%s+0x%lx%s", symbol->name,
			       place->address - symbol->address, symbol->module);
}

static void print_cpu(const struct last *last, unsigned int number)
{
	const struct cpu *cpu = &last->cpus[number];
	g_autofree char *place = cpu->place ? describe_place(last, cpu->place) : NULL;
	bool has_earlier = false;

	fprintf(out, "# CPU %u%s", number, place ? " was in " : "");
	print_text(place ?: "", YELLOW, 0);
	putc('\n', out);
	for (size_t i = cpu->open ? cpu->open->len : 0; i--;) {
		const struct call_line *line = &g_array_index(cpu->open, struct call_line, i);

		if (is_among_lines(last, number, &line->call))
			continue;
		print_line(last->model->functions, line);
		has_earlier = true;
	}
	if (has_earlier)
		fputs("...\n", out);
	for (uint64_t i = first_shown(last, cpu); i < cpu->nr_lines; i++)
		print_line(last->model->functions, line_at(last, cpu, i));
}

static json_t *json_cpu(const struct last *last, unsigned int number)
{
	const struct cpu *cpu = &last->cpus[number];
	g_autofree char *place = cpu->place ? describe_place(last, cpu->place) : NULL;
	json_t *open = json_array(), *calls = json_array();

	for (size_t i = cpu->open ? cpu->open->len : 0; i--;) {
		const struct call_line *line = &g_array_index(cpu->open, struct call_line, i);

		json_array_append_new(open, json_line(last->model->functions, line));
	}
	for (uint64_t i = first_shown(last, cpu); i < cpu->nr_lines; i++) {
		const struct call_line *line = line_at(last, cpu, i);

		if (line->kind != LINE_CLOSES || !is_among_lines(last, number, &line->call))
			json_array_append_new(calls, json_line(last->model->functions, line));
	}
	return json_pack("{sisososo}", "cpu", number, "place", json_text(place), "open", open,
			 "calls", calls);
}

static void show_cpu(const struct last *last, unsigned int number)
{
	if (!last->cpus[number].nr_lines && !last->cpus[number].place)
		return;
	if (is_printing_json())
		print_item(json_cpu(last, number));
	else
		print_cpu(last, number);
}

static void show_blocked(const struct last *last, const StoredTask *task)
{
	g_autofree char *name = g_strndup((char *)task->name.data ?: "", task->name.len);
	json_t *open = is_printing_json() ? json_array() : NULL;

	if (!open) {
		fputs("# ", out);
		print_text(name, PLAIN, 0);
		fprintf(out, "/%u was blocked in\n", task->pid);
	}
	for (size_t i = 0; i < task->n_open_calls; i++) {
		const struct function *function =
			function_at(last->model->functions, task->open_calls[i], task->epoch);

		if (open)
			json_array_append_new(open, json_text(function->name));
		else
			fprintf(out, "%*s%s\n", 2 * (int)MIN(i + 1, 100), "", function->label);
	}
	if (open)
		print_item(json_pack("{sIsoso}", "pid", (json_int_t)task->pid, "task",
				     json_text(name), "open", open));
}

static void show_all_blocked(const struct last *last)
{
	size_t nr = 0;

	for (size_t i = 0; i < last->snapshot->n_tasks; i++) {
		if (last->snapshot->tasks[i]->is_blocked &&
		    (++nr <= MOST_BLOCKED || is_printing_json()))
			show_blocked(last, last->snapshot->tasks[i]);
	}
	if (nr > MOST_BLOCKED && !is_printing_json())
		note("%zu more tasks were blocked; --json has them all", nr - MOST_BLOCKED);
}

static void show(const struct last *last, long only)
{
	const StoredTrigger *trigger = last->snapshot->trigger;
	const long final = only >= 0 ? only : trigger ? (long)(trigger->cpu % MOST_CPUS) : -1;

	if (is_printing_json())
		begin_list("blocked");
	if (only < 0)
		show_all_blocked(last);
	if (is_printing_json()) {
		end_list();
		begin_list("cpus");
	}
	for (long cpu = 0; only < 0 && cpu < MOST_CPUS; cpu++) {
		if (cpu != final)
			show_cpu(last, cpu);
	}
	if (final >= 0)
		show_cpu(last, final);
	if (is_printing_json())
		end_list();
	else
		print_trigger(last->model->functions, last->snapshot);
}

static bool handles_fault(const struct function *function)
{
	static const char * const patterns[] = {
		"oops_*", "die", "__die", "die_addr", "page_fault_oops", "kernelmode_fixup_or_oops",
		"*bad_area*", "do_*_addr_fault", "handle_page_fault", "*do_page_fault",
		"*bad_page_fault*", "do_hash_fault", "do_program_check",
	};

	for (size_t i = 0; !function->module && i < G_N_ELEMENTS(patterns); i++) {
		if (name_matches(patterns[i], function->name))
			return true;
	}
	return false;
}

/* Before it reports a bad access or a trap, Linux can make hundreds of calls of no interest. */
static const struct function *find_handler(const struct last *last)
{
	const StoredTrigger *trigger = last->snapshot->trigger;
	const struct function *handler = NULL, *function;

	for (size_t i = 0; trigger && i < last->snapshot->n_tasks; i++) {
		const StoredTask *task = last->snapshot->tasks[i];

		if (task->pid != trigger->pid || (!task->pid && task->cpu != trigger->cpu))
			continue;
		for (size_t j = task->n_open_calls; j--; handler = function) {
			function = function_at(last->model->functions, task->open_calls[j],
					       task->epoch);
			if (!handles_fault(function))
				break;
		}
	}
	return handler;
}

enum status run_last(const struct options *options, const struct call_file *file)
{
	const long only =
		options->cpu ? (long)parse_number("--cpu", options->cpu, 0, MOST_CPUS - 1) : -1;
	g_autofree struct last *last = g_new0(struct last, 1);
	struct model model = begin_reading(options, file);
	bool has_lines = false;

	if (!model.end)
		fail("the file has no snapshot");
	model.first = model.end - 1;
	model.is_only_of_end = true;
	last->view = (struct view) { .enter = enter, .leave = leave };
	last->model = &model;
	last->snapshot = file->summary->snapshots[model.first];
	last->nr_wanted = options->last ? parse_number("--last", options->last, 1, MOST_LINES) :
					  USUAL_LINES;
	for (size_t i = 0; i < last->snapshot->n_places; i++)
		last->cpus[last->snapshot->places[i]->cpu % MOST_CPUS].place =
			last->snapshot->places[i];
	last->handler = find_handler(last);
	walk(&model, &last->view);
	begin_output(options->json);
	show(last, only);
	for (long cpu = 0; cpu < MOST_CPUS; cpu++) {
		has_lines |= last->cpus[cpu].lines && (only < 0 || cpu == only);
		g_clear_pointer(&last->cpus[cpu].lines, g_array_unref);
		g_clear_pointer(&last->cpus[cpu].open, g_array_unref);
	}
	if (!has_lines)
		note("no call was recorded%s", only < 0 ? "" : " on that CPU");
	if (model.first && !options->snapshot)
		note("this is the end of snapshot %zu; --snapshot gives an earlier one", model.end);
	return end_reading(&model, has_lines ? STATUS_OK : STATUS_NO);
}
