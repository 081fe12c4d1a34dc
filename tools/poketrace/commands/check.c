// SPDX-License-Identifier: GPL-2.0
/* poketrace check: whether the stream is whole. */
#include "text/describe.h"
#include "text/disassemble.h"
#include "commands.h"

struct check {
	const struct kernel *kernel;
	bool json;
	unsigned long nr_changes;
	unsigned long nr_problems;
	unsigned long nr_unverified;
	/* The addresses that were last patched with a branch to known code, and its length. */
	GTree *branches;
	/* Of struct change: the modules' texts that have come. */
	GArray *texts;
};

static void report(struct check *check, uint64_t time, const char *type, const struct place *place,
		   const char *format, ...) G_GNUC_PRINTF(5, 6);

static void report(struct check *check, uint64_t time, const char *type, const struct place *place,
		   const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char seconds[TIME_SIZE];
	va_list args;

	check->nr_problems++;
	if (place) {
		append_place(text, place);
		g_string_append(text, ": ");
	}
	va_start(args, format);
	g_string_append_vprintf(text, format, args);
	va_end(args);
	if (check->json) {
		print_item(json_pack("{s:I, s:s, s:o, s:o}", "time", (json_int_t)time, "type", type,
				     "address", place ? json_address(place->addr) : json_null(),
				     "description", json_text(text->str)));
		return;
	}
	fprintf(out, "%s  ", format_time(seconds, time));
	print_text(type, RED, 14);
	print_text(text->str, PLAIN, 0);
	putc('\n', out);
}

/* Stock Linux leaves BPF programs to perf, and older code is the base image's business. */
static bool is_known_code(const struct kernel *kernel, uint64_t addr)
{
	const struct region *region = region_in(kernel, addr, 1);

	return region && (memory_read(kernel->memory, addr, NULL, 1) || region->is_older ||
			  is_bpf_program(region));
}

/* Returns whether @code is a branch, and into known code. */
static bool check_branch(struct check *check, uint64_t time, const struct code *code,
			 const char *verb)
{
	const struct kernel *kernel = check->kernel;
	uint64_t target = kernel->arch->target(code);
	g_autoptr(GString) name = NULL;
	struct place place;

	if (!target || is_known_code(kernel, kernel->arch->destination(kernel, target) ?: target))
		return target;
	name = g_string_new(NULL);
	place = place_of(kernel, code->addr);
	append_destination(name, kernel, target);
	report(check, time, "unknown-code", &place, "%s %s, whose code is not in the recording",
	       verb, name->str);
	return false;
}

static void check_patch(struct check *check, const struct change *change)
{
	void *addr = GSIZE_TO_POINTER(change->new.addr);

	/* The loader links a module to its own code before any of that is recorded. */
	if (change->kind == KIND_MODULE)
		return;
	/* A branch that is copied to a kprobe's slot is emulated, and never runs there. */
	if (change->place.region && change->place.region->kind == KIND_KPROBE)
		return;
	/* A stub keeps its target while its site is a NOP. */
	if (check_branch(check, change->time, &change->new, "now leads to") &&
	    !check->kernel->arch->is_pointer(&change->new))
		g_tree_insert(check->branches, addr, GSIZE_TO_POINTER(change->new.len));
	else
		g_tree_remove(check->branches, addr);
}

static void check_change(struct check *check, const struct change *change)
{
	const struct region *region = change->place.region;

	check->nr_changes += change->action != ACTION_LOST;
	check->nr_unverified += change->match == MATCH_NOT_KNOWN && change->kind != KIND_KPROBE;
	if (change->action == ACTION_LOST)
		report(check, change->time, "lost", NULL,
		       "perf lost %lu records; give it larger rings with -m", change->size);
	if (change->match == MATCH_DIFFERS)
		report(check, change->time, "old-bytes", &change->place,
		       "the bytes here had changed without a record");
	if (change->displaced)
		report(check, change->time, "no-end", &change->place,
		       "it takes the place of %s, which has not ended", change->displaced->name);
	if (change->action == ACTION_PATCHED)
		check_patch(check, change);
	if (change->action == ACTION_NAMED && (region->kind == KIND_MODULE || region->kind == KIND_BPF))
		g_array_append_vals(check->texts, change, 1);
	if (change->action == ACTION_UNNAMED && region->bytes_recorded &&
	    region->kind != KIND_MODULE &&
	    memory_read(check->kernel->memory, region->start, NULL, 1))
		report(check, change->time, "no-end", &change->place,
		       "it goes, but its last bytes were not recorded");
}

/* If the record that took a call away is missing, no later one shows that. */
static void check_last_branches(struct check *check, uint64_t time)
{
	for (GTreeNode *node = g_tree_node_first(check->branches); node;
	     node = g_tree_node_next(node)) {
		uint8_t bytes[8];
		struct code code = { GPOINTER_TO_SIZE(g_tree_node_key(node)), bytes };

		code.len = MIN(GPOINTER_TO_SIZE(g_tree_node_value(node)), sizeof(bytes));
		if (memory_read(check->kernel->memory, code.addr, bytes, code.len) == code.len)
			check_branch(check, time, &code, "at the end still leads to");
	}
}

static void check_texts(struct check *check)
{
	for (size_t i = 0; i < check->texts->len; i++) {
		const struct change *text = &g_array_index(check->texts, struct change, i);
		uint64_t recorded = text->place.region->bytes_recorded;

		/* Stock Linux records none of BPF's bytes. */
		if (recorded < text->size && (recorded || text->kind == KIND_MODULE))
			report(check, text->time,
			       text->kind == KIND_MODULE ? "module-text" : "unknown-code", &text->place,
			       "%lu of its %lu bytes are recorded; %s", recorded, text->size,
			       text->too_large ? "raise poketrace.max_module_kb" :
						 "give perf larger rings with -m");
	}
}

static int by_value(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static void print_verdict(const struct check *check, bool is_whole)
{
	if (check->json) {
		print_member("whole", json_boolean(is_whole));
		print_member("changes", json_integer(check->nr_changes));
		print_member("unverified", json_integer(check->nr_unverified));
		return;
	}
	print_text(is_whole ? "The stream is whole" : "The stream is not whole",
		   is_whole ? GREEN : RED, 0);
	fprintf(out, ": %lu changes, %lu problem%s.\n", check->nr_changes, check->nr_problems,
		check->nr_problems == 1 ? "" : "s");
}

enum status run_check(const struct options *options, struct replay *replay)
{
	g_autoptr(GArray) texts = g_array_new(false, false, sizeof(struct change));
	g_autoptr(GTree) branches = g_tree_new(by_value);
	struct check check = { replay->kernel, options->json, .branches = branches,
			       .texts = texts };
	struct change change;

	begin_output(options->json);
	if (options->json)
		begin_list("problems");
	while (replay_next(replay, UINT64_MAX, &change))
		check_change(&check, &change);
	/* What was not read could have put these right. */
	if (!replay->recording->data.damage) {
		check_last_branches(&check, replay->recording->last);
		check_texts(&check);
	}
	if (options->json)
		end_list();
	print_verdict(&check, !check.nr_problems && !replay->damage);
	if (check.nr_unverified)
		note("changes whose old bytes were not known, and so could not be compared: %lu",
		     check.nr_unverified);
	return end_replay(replay, check.nr_problems ? STATUS_NO : STATUS_OK);
}
