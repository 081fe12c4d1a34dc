// SPDX-License-Identifier: GPL-2.0
/* poketrace flame: adds up the time of each stack, and draws that or prints it. */
#include "common/whole_file.h"
#include "reading.h"

#define WIDTH		1200
#define ROW		16
#define TOP		56
/* A frame narrower than this part of the whole is not drawn. Its caller still has its time. */
#define NARROWEST	1e-4

enum frame_kind { FRAME_TASK, FRAME_CALL, FRAME_INTERRUPT, FRAME_ASLEEP };

/**
 * struct frame - one stack
 * @label: of its innermost function. It is interned, and printable ASCII.
 * @kind: decides its colour
 * @own: the time that was spent with exactly this stack
 * @total: the same with its callees, once the walk is over
 * @callees: a list, with the one that was last used first
 * @next: in its caller's list
 */
struct frame {
	const char *label;
	enum frame_kind kind;
	uint64_t own;
	uint64_t total;
	struct frame *callees;
	struct frame *next;
};

struct flame {
	struct view view;
	bool shows_sleep;
	struct frame all;
	GHashTable *tasks;
	FILE *file;
	unsigned int height;
	uint64_t nr_stacks;
};

static struct frame *callee_of(struct frame *caller, const char *label, enum frame_kind kind)
{
	struct frame **at = &caller->callees, *frame;

	while ((frame = *at) && (frame->label != label || frame->kind != kind))
		at = &frame->next;
	if (frame) {
		*at = frame->next;
	} else {
		frame = g_new(struct frame, 1);
		*frame = (struct frame) { label, kind };
	}
	frame->next = caller->callees;
	caller->callees = frame;
	return frame;
}

static struct frame *frame_of_task(struct flame *flame, const struct task *task)
{
	struct frame *frame = g_hash_table_lookup(flame->tasks, task->name);

	if (!frame) {
		g_autofree char *label = g_strescape(task->name, "\"");

		frame = callee_of(&flame->all, g_intern_string(label), FRAME_TASK);
		g_hash_table_insert(flame->tasks, g_strdup(task->name), frame);
	}
	return frame;
}

static void enter(struct view *view, struct task *task, struct call *call)
{
	const struct call *caller = caller_of(task, call);
	struct flame *flame = view_of(struct flame, view);

	call->data = callee_of(caller ? caller->data : frame_of_task(flame, task),
			       call->function->label, call->level ? FRAME_INTERRUPT : FRAME_CALL);
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	const uint64_t asleep = call->asleep - call->callees_asleep;
	struct frame *frame = call->data;

	frame->own += own_time(call);
	if (asleep && view_of(struct flame, view)->shows_sleep)
		callee_of(frame, "(asleep)", FRAME_ASLEEP)->own += asleep;
}

static int by_label(const void *a, const void *b)
{
	const struct frame *left = a, *right = b;

	return strcmp(left->label, right->label) ?: (int)(left->kind - right->kind);
}

/* Fills in the totals, and puts the callees in the order of their names. */
static void finish(struct flame *flame, struct frame *frame)
{
	struct frame **end = &frame->callees;
	g_autoptr(GSList) callees = NULL;

	frame->total = frame->own;
	flame->nr_stacks += !!frame->own;
	for (struct frame *callee = frame->callees; callee; callee = callee->next) {
		finish(flame, callee);
		frame->total += callee->total;
		callees = g_slist_prepend(callees, callee);
	}
	callees = g_slist_sort(callees, by_label);
	for (GSList *each = callees; each; each = each->next) {
		*end = each->data;
		end = &(*end)->next;
	}
	*end = NULL;
}

static void free_callees(struct frame *frame)
{
	for (struct frame *callee = frame->callees, *next; callee; callee = next) {
		next = callee->next;
		free_callees(callee);
		g_free(callee);
	}
}

/* Without a @file, this prints JSON. */
static void fold(const struct frame *frame, GString *stack, FILE *file)
{
	const size_t length = stack->len;

	for (const struct frame *callee = frame->callees; callee; callee = callee->next) {
		g_string_append(stack, callee->label);
		/* A semicolon in a name would make two frames of it. */
		g_strdelimit(stack->str + length, ";", ':');
		if (callee->own && file)
			fprintf(file, "%s %lu\n", stack->str, callee->own);
		else if (callee->own)
			print_item(json_pack("{sssI}", "stack", stack->str, "nanoseconds",
					     (json_int_t)callee->own));
		fold(callee, g_string_append_c(stack, ';'), file);
		g_string_truncate(stack, length);
	}
}

static bool is_drawn(const struct flame *flame, const struct frame *frame)
{
	return frame->total && frame->total >= flame->all.total * NARROWEST;
}

static unsigned int count_rows(const struct flame *flame, const struct frame *frame)
{
	unsigned int rows = 0;

	for (const struct frame *callee = frame->callees; callee; callee = callee->next) {
		unsigned int own = is_drawn(flame, callee) ? count_rows(flame, callee) : 0;

		rows = MAX(rows, own);
	}
	return rows + 1;
}

/* A frame is an inner svg element, which cuts its text off at its edge. */
static void draw(const struct flame *flame, const struct frame *frame, uint64_t before,
		 unsigned int row)
{
	static const struct { int hue, spread, saturation; } colours[] = {
		[FRAME_TASK] = { 0, 1, 0 }, [FRAME_CALL] = { 8, 42, 90 },
		[FRAME_INTERRUPT] = { 280, 40, 60 }, [FRAME_ASLEEP] = { 205, 1, 70 },
	};
	const double percent = 100.0 / flame->all.total;
	g_autofree char *label = g_markup_escape_text(frame->label, -1);
	const unsigned int hash = g_str_hash(frame->label);

	fprintf(flame->file, "<svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\">",
		before * percent, flame->height - (row + 1) * ROW, frame->total * percent, ROW - 1);
	fprintf(flame->file, "<title>%s: %s, %.2f%%</title>", label, duration_text(frame->total),
		frame->total * percent);
	fprintf(flame->file, "<rect width=\"100%%\" height=\"%d\" fill=\"hsl(%u,%d%%,%u%%)\"/>",
		ROW, colours[frame->kind].hue + hash % colours[frame->kind].spread,
		colours[frame->kind].saturation, 62 + hash / 64 % 12);
	fprintf(flame->file, "<text x=\"3\" y=\"11\"%s>%s</text></svg>\n",
		frame->total * percent * WIDTH / 100 < 20 ? " opacity=\"0\"" : "", label);
	for (const struct frame *callee = frame->callees; callee; callee = callee->next) {
		if (is_drawn(flame, callee))
			draw(flame, callee, before, row + 1);
		before += callee->total;
	}
}

/* A click makes one frame as wide as the picture. No name ever becomes a part of this script. */
static const char zoom_script[] =
	"const frames = [...document.querySelectorAll('g > svg')].map(node => ({ node,\n"
	"  x: parseFloat(node.getAttribute('x')), w: parseFloat(node.getAttribute('width')) }));\n"
	"for (const chosen of frames) chosen.node.onclick = () => {\n"
	"  for (const { node, x, w } of frames) {\n"
	"    const left = Math.max(0, (x - chosen.x) / chosen.w * 100);\n"
	"    const width = Math.max(0, Math.min(100, (x + w - chosen.x) / chosen.w * 100) - left);\n"
	"    node.setAttribute('x', left + '%');\n"
	"    node.setAttribute('width', width + '%');\n"
	"    node.lastChild.setAttribute('opacity', width > 1.7 ? 1 : 0);\n"
	"  }\n"
	"};\n";

static void draw_all(struct flame *flame, const struct model *model)
{
	g_autofree char *losses = describe_losses(model);

	flame->height = TOP + ROW * count_rows(flame, &flame->all);
	fprintf(flame->file, "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\" ",
		WIDTH, flame->height);
	fputs("font-family=\"sans-serif\" font-size=\"11\">\n", flame->file);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n", flame->file);
	fprintf(flame->file, "<text x=\"4\" y=\"18\" font-size=\"15\">%s %s, in %lu calls</text>\n",
		duration_text(flame->all.total),
		flame->shows_sleep ? "in the kernel, awake or asleep" : "of CPU time in the kernel",
		model->nr_calls);
	fputs("<text x=\"4\" y=\"34\">Interrupts are purple. Click a frame to zoom.</text>\n",
	      flame->file);
	if (losses)
		fprintf(flame->file, "<text x=\"4\" y=\"49\" fill=\"#c00\">Not whole: %s</text>\n",
			losses);
	fputs("<style>g rect { stroke: white; stroke-width: 0.6 }</style>\n", flame->file);
	fputs("<g cursor=\"pointer\">\n", flame->file);
	if (flame->all.total)
		draw(flame, &flame->all, 0, 0);
	fprintf(flame->file, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", zoom_script);
}

enum status run_flame(const struct options *options, const struct call_file *file)
{
	g_autoptr(GHashTable) tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct flame flame = {
		{ .enter = enter, .leave = leave }, options->asleep, { "all", FRAME_TASK }, tasks
	};
	struct model model = begin_reading(options, file);
	g_autoptr(GString) stack = g_string_new(NULL);

	if (!options->output && !options->folded)
		fail("flame needs -o FILE.svg, or --folded");
	need_returns(file, "flame");
	walk(&model, &flame.view);
	finish(&flame, &flame.all);
	if (options->output && flame.nr_stacks) {
		flame.file = begin_file(options->output, 0666);
		if (options->folded)
			fold(&flame.all, stack, flame.file);
		else
			draw_all(&flame, &model);
		end_file(flame.file, options->output);
	}
	begin_output(options->json);
	if (options->json) {
		print_member("file", json_text(flame.file ? options->output : NULL));
		print_member("nanoseconds", json_integer(flame.all.total));
	}
	if (!options->output && options->json) {
		begin_list("stacks");
		fold(&flame.all, stack, NULL);
		end_list();
	} else if (!options->output) {
		fold(&flame.all, stack, out);
	} else if (flame.file && !options->json) {
		print_text(options->output, PLAIN, 0);
		fprintf(out, ": %s in %lu stacks\n", duration_text(flame.all.total),
			flame.nr_stacks);
	}
	if (!flame.nr_stacks)
		note("no time was recorded, so there is nothing to draw");
	free_callees(&flame.all);
	return end_reading(&model, flame.nr_stacks ? STATUS_OK : STATUS_NO);
}
