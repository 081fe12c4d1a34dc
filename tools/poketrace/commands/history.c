// SPDX-License-Identifier: GPL-2.0
/* poketrace history: every change, in order. */
#include "text/describe.h"
#include "text/disassemble.h"
#include "choice.h"

static const enum colour colours[NR_KINDS] = {
	[KIND_SITE] = GREEN,
	[KIND_TRAMPOLINE] = YELLOW,
	[KIND_BPF] = MAGENTA,
	[KIND_KPROBE] = CYAN,
	[KIND_MODULE] = BLUE,
};

static void print_code(const struct kernel *kernel, char sign, struct code code, GString *text)
{
	while (code.len) {
		size_t len = append_instruction(g_string_truncate(text, 0), kernel, &code);

		fprintf(out, "    %c %lx  ", sign, code.addr);
		print_text(text->str, sign == '+' ? GREEN : RED, 0);
		putc('\n', out);
		code = (struct code) { code.addr + len, code.bytes + len, code.len - len };
	}
}

static void print_column(GString *text, enum colour colour, int width)
{
	g_string_append(text, "  ");
	print_text(text->str, colour, width);
	g_string_truncate(text, 0);
}

static void print_change(const struct kernel *kernel, const struct change *change, bool full,
			 GString *text)
{
	bool is_lost = change->action == ACTION_LOST;
	char time[TIME_SIZE];

	print_own_text(format_time(time, change->time), DIM, 0);
	fputs_unlocked("  ", out);
	append_task(g_string_truncate(text, 0), change);
	print_column(text, PLAIN, 14);
	print_own_text(is_lost ? "lost" : kind_names[change->kind],
		       is_lost ? RED : colours[change->kind], 13);
	append_where(text, change);
	print_column(text, PLAIN, 26);
	append_what(text, kernel, change);
	print_text(text->str, is_lost || change->match == MATCH_DIFFERS ? RED : PLAIN, 0);
	putc_unlocked('\n', out);
	if (full && is_summed_up(change, &change->old))
		print_code(kernel, '-', change->old, text);
	if (full && is_summed_up(change, &change->new))
		print_code(kernel, '+', change->new, text);
}

enum status run_history(const struct options *options, struct replay *replay)
{
	const struct choice choice = parse_choice(options, replay);
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned long nr_shown = 0, nr_hidden = 0;
	struct change change;

	begin_output(options->json);
	if (options->json)
		begin_list("changes");
	while (!ferror_unlocked(out) && replay_next(replay, UINT64_MAX, &change)) {
		/* What was lost could have passed any filter. */
		if (change.action != ACTION_LOST &&
		    !(is_chosen_time(&choice, change.time) && is_chosen_place(&choice, &change))) {
			nr_hidden++;
			continue;
		}
		nr_shown++;
		if (options->json)
			print_item(json_change(replay->kernel, &change, options->full));
		else
			print_change(replay->kernel, &change, options->full, text);
	}
	if (options->json)
		end_list();

	if (nr_hidden)
		note("the filters leave out %lu of %lu changes", nr_hidden, nr_hidden + nr_shown);
	else if (!nr_shown)
		note("the recording has no change");
	if (replay->nr_repeats)
		note("records that only repeat what is known, and are left out: %lu",
		     replay->nr_repeats);
	return end_replay(replay, nr_hidden && !nr_shown ? STATUS_NO : STATUS_OK);
}
