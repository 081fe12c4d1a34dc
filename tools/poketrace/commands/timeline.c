// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace timeline, for a perf recording: a trace in Chrome's JSON format, which Perfetto opens.
 * Each kind of change is a "process" there, and each region or patched place a "thread".
 */
#include "common/whole_file.h"
#include "text/describe.h"
#include "text/disassemble.h"
#include "choice.h"

/* @slice is the name of what has been there since @since, or NULL. */
struct track {
	enum kind kind;
	unsigned int id;
	char *name;
	bool is_named;
	char *slice;
	uint64_t since;
	json_t *details;
};

struct timeline {
	const struct replay *replay;
	struct choice choice;
	FILE *file;
	GHashTable *tracks;
	GPtrArray *in_order;
	unsigned int kinds_named;
	unsigned long nr_events;
	unsigned long nr_slices;
	unsigned int nr_tracks;
};

/* The caller can add times to the event, and then closes it. */
static void open_event(struct timeline *timeline, json_t *event)
{
	fputs(timeline->nr_events++ ? ",\n{" : "\n{", timeline->file);
	json_dumpf(event, timeline->file, JSON_COMPACT | JSON_EMBED);
	json_decref(event);
}

/* In microseconds. Jansson would go through a double, which drops nanoseconds after some weeks. */
static void add_time(struct timeline *timeline, const char *key, uint64_t time)
{
	fprintf(timeline->file, ",\"%s\":%lu.%03lu", key, time / 1000, time % 1000);
}

static json_t *new_event(const struct track *track, const char *phase, const char *name)
{
	return json_pack("{s:s, s:o, s:i, s:i}", "ph", phase, "name", json_text(name),
			 "pid", track->kind + 1, "tid", track->id);
}

static void write_name(struct timeline *timeline, const struct track *track, const char *what,
		       const char *name)
{
	json_t *event = new_event(track, "M", what);

	json_object_set_new(event, "args", json_pack("{s:o}", "name", json_text(name)));
	open_event(timeline, event);
	putc('}', timeline->file);
}

/* A track is named when it gets its first event, so that the filters leave no empty ones. */
static void open_timed_event(struct timeline *timeline, struct track *track, json_t *event,
			     uint64_t time)
{
	if (track->name && !track->is_named) {
		if (!(timeline->kinds_named & 1 << track->kind))
			write_name(timeline, track, "process_name", kind_names[track->kind]);
		timeline->kinds_named |= 1 << track->kind;
		write_name(timeline, track, "thread_name", track->name);
		track->is_named = true;
		timeline->nr_tracks++;
	}
	open_event(timeline, event);
	add_time(timeline, "ts", time);
}

static struct track *track_of(struct timeline *timeline, enum kind kind, const char *name,
			      bool *is_new)
{
	char *key = g_strdup_printf("%d %s", kind, name);
	struct track *track = g_hash_table_lookup(timeline->tracks, key);

	*is_new = !track;
	if (track) {
		g_free(key);
		return track;
	}
	track = g_new0(struct track, 1);
	track->kind = kind;
	/* A thread with the number of a process would count as that one's main thread. */
	track->id = NR_KINDS + 1 + timeline->in_order->len;
	g_hash_table_insert(timeline->tracks, key, track);
	g_ptr_array_add(timeline->in_order, track);
	track->name = strchr(key, ' ') + 1;
	return track;
}

static void end_slice(struct timeline *timeline, struct track *track, uint64_t time)
{
	const uint64_t since = MAX(track->since, timeline->choice.since);
	const uint64_t until = MIN(time, timeline->choice.until);
	json_t *event;

	if (!track->slice)
		return;
	event = new_event(track, "X", track->slice);
	json_object_set_new(event, "args", track->details);
	g_clear_pointer(&track->slice, g_free);
	if (since > until) {
		json_decref(event);
		return;
	}
	open_timed_event(timeline, track, event, since);
	add_time(timeline, "dur", until - since);
	putc('}', timeline->file);
	timeline->nr_slices++;
}

static json_t *details_of(const struct timeline *timeline, const struct change *change)
{
	g_autoptr(GString) task = g_string_new(NULL);
	g_autoptr(GString) what = g_string_new(NULL);

	append_task(task, change);
	append_what(what, timeline->replay->kernel, change);
	return json_pack("{s:o, s:o, s:o}", "task", json_text(task->str), "change",
			 json_text(what->str), "address", json_address(change->place.addr));
}

/* Without @change, it was there before the recording. */
static void begin_slice(struct timeline *timeline, struct track *track, const char *name,
			const struct change *change)
{
	track->slice = g_strdup(name);
	track->since = change ? change->time : timeline->replay->recording->first;
	track->details = change ? details_of(timeline, change) : json_pack("{s:b}", "older", true);
}

static void write_instant(struct timeline *timeline, struct track *track,
			  const struct change *change)
{
	json_t *details, *event;

	/* What was lost could have passed any filter. */
	if (change->action != ACTION_LOST && !is_chosen_time(&timeline->choice, change->time))
		return;
	details = details_of(timeline, change);
	event = new_event(track, "i", json_string_value(json_object_get(details, "change")));
	json_object_set_new(event, "s", json_string(change->action == ACTION_LOST ? "g" : "t"));
	json_object_set_new(event, "args", details);
	open_timed_event(timeline, track, event, change->time);
	putc('}', timeline->file);
}

/* A region's life is one slice, on which its other changes are marks. */
static void add_to_life(struct timeline *timeline, const struct change *change)
{
	const struct region *region = change->place.region;
	g_autofree char *name = g_strdup_printf("%s at 0x%lx", region->name, region->start);
	bool is_new;
	struct track *track = track_of(timeline, region->kind, name, &is_new);

	if (is_new && region->is_older)
		begin_slice(timeline, track, region->name, NULL);
	if (change->action == ACTION_UNNAMED)
		end_slice(timeline, track, change->time);
	else if (change->action != ACTION_NAMED)
		write_instant(timeline, track, change);
	else if (!track->slice)
		begin_slice(timeline, track, region->name, change);
}

/* Empty for a NOP. Of a kprobe, only the breakpoint or the jump to its slot is of interest. */
static void name_state(GString *text, const struct kernel *kernel, const struct change *change,
		       const struct code *code)
{
	g_string_truncate(text, 0);
	if (change->kind == KIND_KPROBE && !kernel->arch->is_kprobe(kernel, code))
		return;
	if (kernel->arch->target(code))
		append_destination(text, kernel, kernel->arch->target(code));
	else if (!kernel->arch->is_nop(code))
		append_instructions(text, kernel, code, "; ");
}

/* A stub's target counts only while its site branches there. */
static bool is_taken(const struct kernel *kernel, uint64_t site)
{
	uint8_t bytes[4];
	struct code code = { site, bytes, memory_read(kernel->memory, site, bytes, sizeof(bytes)) };

	return kernel->arch->target(&code);
}

/* A patched place has a slice for each thing but a NOP that it has held. */
static void add_to_place(struct timeline *timeline, const struct change *change)
{
	const struct kernel *kernel = timeline->replay->kernel;
	bool in_stub = change->subject.addr != change->place.addr, is_new, was_open;
	g_autoptr(GString) text = g_string_new(NULL);
	struct track *track;

	append_place(text, &change->subject);
	track = track_of(timeline, change->kind, text->str, &is_new);
	if (is_summed_up(change, &change->new) || change->action != ACTION_PATCHED) {
		write_instant(timeline, track, change);
		return;
	}
	name_state(text, kernel, change, &change->old);
	if (is_new && text->len && (!in_stub || is_taken(kernel, change->subject.addr)))
		begin_slice(timeline, track, text->str, NULL);
	was_open = track->slice;
	end_slice(timeline, track, change->time);
	name_state(text, kernel, change, &change->new);
	if (text->len && (!in_stub || was_open))
		begin_slice(timeline, track, text->str, change);
}

static void add_change(struct timeline *timeline, const struct change *change)
{
	const struct region *region = change->place.region;

	if (change->action == ACTION_LOST)
		write_instant(timeline, &(struct track) { .kind = KIND_OTHER }, change);
	else if (!is_chosen_place(&timeline->choice, change))
		return;
	else if (region && region->name && region->kind == change->kind)
		add_to_life(timeline, change);
	else
		add_to_place(timeline, change);
}

void print_timeline_summary(const struct options *options, unsigned int nr_tracks,
			    uint64_t nr_slices)
{
	begin_output(options->json);
	if (options->json) {
		print_member("file", json_text(options->output));
		print_member("tracks", json_integer(nr_tracks));
		print_member("slices", json_integer(nr_slices));
	} else {
		print_text(options->output, PLAIN, 0);
		fprintf(out, ": %lu slices on %u tracks, for Perfetto\n", nr_slices, nr_tracks);
	}
}

enum status run_timeline(const struct options *options, struct replay *replay)
{
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
	const struct choice choice = parse_choice(options, replay);
	struct timeline timeline = {
		replay, choice, begin_file(options->output, 0666), tracks, in_order
	};
	struct change change;

	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", timeline.file);
	while (replay_next(replay, UINT64_MAX, &change))
		add_change(&timeline, &change);
	for (size_t i = 0; i < in_order->len; i++)
		end_slice(&timeline, in_order->pdata[i], replay->recording->last);
	fputs("\n]}\n", timeline.file);
	end_file(timeline.file, options->output);

	print_timeline_summary(options, timeline.nr_tracks, timeline.nr_slices);
	if (timeline.nr_events || !(choice.symbols || options->kinds || in_order->len))
		return end_replay(replay, STATUS_OK);
	note("nothing passes the filters");
	return end_replay(replay, STATUS_NO);
}
