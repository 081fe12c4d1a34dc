// SPDX-License-Identifier: GPL-2.0
/* poketrace report: the calls and the times of each function. */
#include "calls/histogram.h"
#include "reading.h"

#define LONGEST_BAR	40

enum column { CALLS, TOTAL, OWN, ASLEEP, MEDIAN, P99, LONGEST, NR_COLUMNS };

static const char * const column_names[NR_COLUMNS] = {
	"calls", "total", "own", "asleep", "median", "p99", "longest",
};

/* What one function has spent in the calls from one caller, which is NULL for the outermost. */
struct share {
	const struct function *caller;
	uint64_t calls;
	uint64_t total;
};

/**
 * struct row - the figures of one function
 * @figures: by column. Only those up to ASLEEP are kept up to date during the walk.
 * @durations: of the calls that have returned
 * @function: which
 * @shares: with --function, of struct share by caller
 */
struct row {
	uint64_t figures[NR_COLUMNS];
	struct histogram durations;
	const struct function *function;
	GHashTable *shares;
};

struct report {
	struct view view;
	bool has_details;
	GPtrArray *rows;
};

static void free_row(void *data)
{
	struct row *row = data;

	g_clear_pointer(&row->shares, g_hash_table_unref);
	g_free(row->durations.buckets);
	g_free(row);
}

static struct row *add_row(struct report *report, struct function *function)
{
	struct row *row = g_new0(struct row, 1);

	row->function = function;
	if (report->has_details)
		row->shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_ptr_array_add(report->rows, row);
	function->data = row;
	return row;
}

static void add_share(struct row *row, const struct call *caller, const struct call *call)
{
	struct function *key = caller ? caller->function : NULL;
	struct share *share = g_hash_table_lookup(row->shares, key);

	if (!share) {
		share = g_new0(struct share, 1);
		share->caller = key;
		g_hash_table_insert(row->shares, key, share);
	}
	share->calls += counts_as_call(call);
	share->total += call->covered;
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	struct row *row = call->function->data;

	if (!call->function->is_wanted)
		return;
	row = row ?: add_row(view_of(struct report, view), call->function);
	row->figures[CALLS] += counts_as_call(call);
	row->figures[OWN] += own_time(call);
	/* The time of a call within a call of the same function is in the outer one's already. */
	if (!call->is_recursive) {
		row->figures[TOTAL] += call->covered;
		row->figures[ASLEEP] += call->asleep;
	}
	if (call->has_returned)
		add_to_histogram(&row->durations, call->duration);
	if (row->shares)
		add_share(row, caller_of(task, call), call);
}

static int larger_first(uint64_t left, uint64_t right)
{
	return (left < right) - (left > right);
}

static int by_column(const void *a, const void *b, void *column)
{
	const struct row *left = *(struct row **)a, *right = *(struct row **)b;

	return larger_first(left->figures[GPOINTER_TO_INT(column)],
			    right->figures[GPOINTER_TO_INT(column)]) ?:
	       strcmp(left->function->label, right->function->label);
}

static int by_share(const void *a, const void *b)
{
	const struct share *left = a, *right = b;

	return larger_first(left->calls, right->calls) ?: larger_first(left->total, right->total);
}

static GList *sorted_shares(const struct row *row)
{
	return g_list_sort(g_hash_table_get_values(row->shares), by_share);
}

/* How many durations lie between the start of @bucket and twice that. */
static uint64_t count_doubling(const struct histogram *histogram, unsigned int bucket)
{
	uint64_t nr = 0;

	for (unsigned int i = 0; i < STEPS; i++)
		nr += histogram->buckets[bucket + i - histogram->first];
	return nr;
}

static void print_details(const struct row *row)
{
	const struct histogram *durations = &row->durations;
	g_autoptr(GList) shares = sorted_shares(row);
	uint64_t most = 1;

	for (unsigned int i = durations->first; i < durations->end; i += STEPS)
		most = MAX(most, count_doubling(durations, i));
	fprintf(out, "\n%s\n%21s %10s\n", row->function->label, "duration", "calls");
	for (unsigned int i = durations->first; i < durations->end; i += STEPS) {
		const uint64_t nr = count_doubling(durations, i);
		g_autofree char *bar = g_strnfill((nr * LONGEST_BAR + most - 1) / most, '#');

		fprintf(out, "%10s - %8s %10lu%s%s\n", duration_text(bucket_start(i)),
			duration_text(2 * bucket_start(i) ?: STEPS), nr,
			nr ? "  " : "", bar);
	}
	fprintf(out, "\n%10s %10s  caller\n", "calls", "total");
	for (GList *each = shares; each; each = each->next) {
		const struct share *share = each->data;

		fprintf(out, "%10lu %10s  %s\n", share->calls, duration_text(share->total),
			share->caller ? share->caller->label : "(none recorded)");
	}
}

static void print_table(const struct report *report, const struct model *model)
{
	g_autofree char *losses = describe_losses(model);

	fprintf(out, "# %lu calls, of which %lu have no return\n", model->nr_calls,
		model->nr_unfinished);
	if (losses)
		fprintf(out, "# not whole: %s\n", losses);
	for (int column = 0; column < NR_COLUMNS; column++)
		fprintf(out, "%10s", column_names[column]);
	fputs("  function\n", out);
	for (size_t i = 0; i < report->rows->len; i++) {
		const struct row *row = report->rows->pdata[i];

		fprintf(out, "%10lu", row->figures[CALLS]);
		for (int column = TOTAL; column < NR_COLUMNS; column++) {
			bool is_blank = column >= MEDIAN ?
						!row->durations.nr :
						column == ASLEEP && !row->figures[ASLEEP];

			fprintf(out, "%10s", is_blank ? "-" : duration_text(row->figures[column]));
		}
		fprintf(out, "  %s\n", row->function->label);
	}
	for (size_t i = 0; report->has_details && i < report->rows->len; i++)
		print_details(report->rows->pdata[i]);
}

static void add_json_details(json_t *item, const struct row *row)
{
	json_t *histogram = json_array(), *callers = json_array();
	g_autoptr(GList) shares = sorted_shares(row);

	for (unsigned int i = row->durations.first; i < row->durations.end; i += STEPS)
		json_array_append_new(histogram,
				      json_pack("{sIsI}", "from", (json_int_t)bucket_start(i), "calls",
						(json_int_t)count_doubling(&row->durations, i)));
	for (GList *each = shares; each; each = each->next) {
		const struct share *share = each->data;
		const char *name = share->caller ? share->caller->name : NULL;

		json_array_append_new(callers, json_pack("{so sI sI}", "function", json_text(name),
							 "calls", (json_int_t)share->calls,
							 "total", (json_int_t)share->total));
	}
	json_object_set_new(item, "histogram", histogram);
	json_object_set_new(item, "callers", callers);
}

static void print_json(const struct report *report, const struct model *model)
{
	print_member("calls", json_integer(model->nr_calls));
	print_member("unfinished", json_integer(model->nr_unfinished));
	begin_list("functions");
	for (size_t i = 0; i < report->rows->len; i++) {
		const struct row *row = report->rows->pdata[i];
		json_t *item = json_pack("{sososI}", "function", json_text(row->function->name),
					 "module", json_text(row->function->module),
					 "returned", (json_int_t)row->durations.nr);

		for (int column = 0; column < NR_COLUMNS; column++)
			json_object_set_new(item, column_names[column],
					    column >= MEDIAN && !row->durations.nr ?
					    json_null() : json_integer(row->figures[column]));
		if (report->has_details)
			add_json_details(item, row);
		print_item(item);
	}
	end_list();
}

static enum column parse_column(const char *text)
{
	for (int column = 0; column < NR_COLUMNS; column++) {
		if (!g_ascii_strcasecmp(text, column_names[column]))
			return column;
	}
	fail("--sort: '%s' is no column; choose from calls, total, own, asleep, median, p99, longest",
	     text);
}

enum status run_report(const struct options *options, const struct call_file *file)
{
	const enum column order = options->sort ? parse_column(options->sort) : TOTAL;
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(free_row);
	struct report report = { { .leave = leave }, options->functions, rows };
	struct model model = begin_reading(options, file);

	walk(&model, &report.view);
	for (size_t i = 0; i < rows->len; i++) {
		struct row *row = rows->pdata[i];

		row->figures[MEDIAN] = percentile(&row->durations, 50);
		row->figures[P99] = percentile(&row->durations, 99);
		row->figures[LONGEST] = row->durations.longest;
	}
	g_ptr_array_sort_with_data(rows, by_column, GINT_TO_POINTER(order));
	begin_output(options->json);
	if (options->json)
		print_json(&report, &model);
	else
		print_table(&report, &model);
	if (!rows->len)
		note("no such call was recorded");
	return end_reading(&model, rows->len ? STATUS_OK : STATUS_NO);
}
