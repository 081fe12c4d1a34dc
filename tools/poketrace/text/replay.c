// SPDX-License-Identifier: GPL-2.0
#include "common/output.h"
#include "base.h"
#include "replay.h"

static const char *intern(struct kernel *kernel, const char *name, const char *suffix)
{
	g_autofree char *whole = g_strconcat(name, suffix, NULL);

	return g_string_chunk_insert_const(kernel->names, whole);
}

/* The name is "[kernel.kallsyms]_text", "[module]", or the path of a module's file. */
static void take_map(struct kernel *kernel, const struct event *event)
{
	g_autofree char *file = g_path_get_basename(event->name);
	char *module = file + (*file == '[');
	struct region region = {
		.start = event->addr,
		.end = event->addr + event->size,
		.kind = KIND_OTHER,
		.is_older = true,
		.is_guessed = true,
	};

	if (!g_str_has_prefix(event->name, "[kernel.kallsyms]")) {
		module[strcspn(module, ".]")] = '\0';
		region.module = intern(kernel, g_strdelimit(module, "-", '_'), "");
		region.name = intern(kernel, module, ".text");
		region.kind = KIND_MODULE;
	}
	add_region(kernel, &region);
}

/* The region that a record names, if it exists already. */
static struct region *region_named(struct kernel *kernel, const struct event *event)
{
	/* kallsyms says only where the first symbol of a module's text is. */
	struct region *region =
		region_in(kernel, event->addr, is_module_text(event) ? event->size : 1);

	if (!region)
		return NULL;
	if (is_module_text(event))
		return g_strcmp0(region->module, event->name) ? NULL : region;
	return region->start == event->addr && is_called(region->name, event->name) ? region : NULL;
}

/* A record knows the size that the base image left to a guess. */
static void settle_size(struct kernel *kernel, struct region *region, const struct event *event)
{
	uint64_t end = event->addr + event->size;

	if (!region->is_guessed || end >= region->end || end <= region->start)
		return;
	memory_forget(kernel->memory, end, region->end - end);
	region->end = end;
}

/* Gives the text of the event at @index its region, with the functions whose events follow. */
static struct region *add_text(struct replay *replay, size_t index)
{
	const struct recording *recording = replay->recording;
	const struct event *label = event_at(recording, index);
	struct region *region = add_region(replay->kernel, &(struct region) {
		.start = label->addr,
		.end = label->addr + label->size,
		.name = intern(replay->kernel, label->name,
			       label->type == EVENT_TEXT ? ".text" : ".init.text"),
		.module = label->name,
		.kind = KIND_MODULE,
		.awaits_bytes = !label->ends && !label->too_large,
	});

	while (!label->ends && ++index < recording->events->len) {
		const struct event *event = event_at(recording, index);

		if (event->tid != label->tid || event->type == EVENT_LOST)
			continue;
		if (event->type != EVENT_FUNCTION)
			break;
		/* What comes before the first function is named after its section. */
		if (event->addr - label->addr < label->size && *event->name != '.')
			add_symbol(region,
				   &(struct symbol) { event->addr, event->name, event->size });
	}
	sort_symbols(region);
	return region;
}

static struct region *text_being_loaded(struct replay *replay, size_t label)
{
	struct region *region = g_hash_table_lookup(replay->texts, GSIZE_TO_POINTER(label));

	if (!region || region != region_in(replay->kernel, region->start, 1)) {
		region = add_text(replay, label);
		g_hash_table_insert(replay->texts, GSIZE_TO_POINTER(label), region);
	}
	return region;
}

/* Returns whether it is a change. */
static bool take_name(struct replay *replay, const struct event *event, struct change *change)
{
	struct kernel *kernel = replay->kernel;
	struct region *region = region_named(kernel, event);
	struct region *there = region_in(kernel, event->addr, event->size);
	size_t index = event - event_at(replay->recording, 0);

	/*
	 * On powerpc, stock Linux names a page of kprobes that lies in vmlinux. And a BPF image is
	 * named once with underscores, for perf's sake.
	 */
	if ((there && !there->name && !there->is_guessed) ||
	    (event->type == EVENT_SYMBOL && g_str_has_prefix(event->name, "__bpf_")) ||
	    (region && region->is_named && !event->ends && event->type == EVENT_SYMBOL)) {
		replay->nr_repeats++;
		return false;
	}
	if (is_module_text(event) && !event->ends)
		region = text_being_loaded(replay, index);
	else if (region)
		settle_size(kernel, region, event);
	else if (is_module_text(event))
		region = add_text(replay, index);
	else
		region = add_generated(kernel, event->addr, event->size, event->name);

	if (there && there != region && there->bytes_recorded && !there->is_guessed)
		change->displaced = there;
	/* perf has described what it found as it began. */
	if (!event->time) {
		region->is_older = true;
		return false;
	}
	region->is_named = true;
	if (region->awaits_bytes && !event->ends)
		replay->loader = event->tid;
	replay->leaving = event->ends ? region : NULL;
	change->action = event->ends ? ACTION_UNNAMED : ACTION_NAMED;
	change->kind = region->kind;
	change->size = event->size;
	change->too_large = event->too_large;
	change->place = (struct place) { region->start, region, region->name, 0, region->end };
	change->subject = change->place;
	return true;
}

static bool continues(const struct event *first, const struct event *next, size_t len)
{
	return next->type == EVENT_POKE && next->tid == first->tid &&
	       next->addr == first->addr + len && !next->old_len == !first->old_len &&
	       !next->new_len == !first->new_len;
}

/* Long code comes and goes in pieces. Those that follow each other at once are one change. */
static struct code join_pieces(struct replay *replay, const struct event *first, uint64_t until,
			       uint64_t end)
{
	GByteArray *pieces = g_byte_array_set_size(replay->pieces, 0);

	g_byte_array_append(pieces, first->bytes, first->old_len + first->new_len);
	while (replay->next < replay->recording->events->len && first->addr + pieces->len < end) {
		const struct event *next = event_at(replay->recording, replay->next);

		if (next->time > until || !continues(first, next, pieces->len))
			break;
		g_byte_array_append(pieces, next->bytes, next->old_len + next->new_len);
		replay->next++;
	}
	return (struct code) { first->addr, pieces->data, pieces->len };
}

static bool is_generated(const struct region *region)
{
	return region && region->kind != KIND_MODULE && region->kind != KIND_OTHER;
}

static enum kind kind_of_patch(const struct kernel *kernel, const struct change *change)
{
	if (is_generated(change->place.region))
		return change->place.region->kind;
	if (change->place.symbol && g_str_has_prefix(change->place.symbol, "__SCT__"))
		return KIND_STATIC_CALL;
	return kernel->arch->kind(kernel, &change->place, &change->old, &change->new);
}

/* Tracers attach to a module while it loads. */
static bool attaches(const struct kernel *kernel, const struct code *new)
{
	uint64_t target = kernel->arch->target(new);

	return target &&
	       is_generated(region_in(kernel, kernel->arch->destination(kernel, target), 1));
}

/*
 * A live patch is linked to a module as that loads. On x86, those relocations turn back into zeros
 * when the module goes.
 */
static bool is_late_relocation(const struct replay *replay, const struct event *event,
			       const struct change *change)
{
	static const uint8_t zeros[8];

	return change->place.region && change->place.region->kind == KIND_MODULE &&
	       (change->kind == KIND_OTHER || change->kind == KIND_SITE) &&
	       ((replay->loader && event->tid == replay->loader) ||
		(change->kind == KIND_OTHER && event->new_len <= sizeof(zeros) &&
		 !memcmp(change->new.bytes, zeros, event->new_len)));
}

static void take_patch(struct replay *replay, const struct event *event, struct change *change)
{
	const struct region *region = change->place.region;
	const struct kernel *kernel = replay->kernel;
	bool loads = event->loads || (region && region->awaits_bytes && !region->bytes_recorded);
	uint64_t site = 0;

	change->action = ACTION_PATCHED;
	change->old = (struct code) { event->addr, event->bytes, event->old_len };
	change->new = (struct code) { event->addr, event->bytes + event->old_len, event->new_len };
	change->kind = kind_of_patch(kernel, change);
	if ((loads || is_late_relocation(replay, event, change)) && !attaches(kernel, &change->new))
		change->kind = KIND_MODULE;
	/* The loader also writes without records, and its result is recorded whole. */
	if (!loads)
		change->match =
			memory_compare(kernel->memory, event->addr, event->bytes, event->old_len);
	if (kernel->arch->is_pointer(&change->new))
		site = kernel->arch->site_of(kernel, event->addr);
	if (site)
		change->subject = place_of(kernel, site);
}

/* Returns whether it is a change. Each of a recording's events is told of older code. */
static bool take_birth(struct replay *replay, struct region *region, struct change *change)
{
	const struct code *new = &change->new;

	change->action = ACTION_WRITTEN;
	if (!region || region->kind == KIND_KPROBE)
		return true;
	if (region->awaits_bytes)
		replay->loader = 0;
	if (region->bytes_recorded < new->addr + new->len - region->start) {
		region->bytes_recorded += new->len;
		return true;
	}
	change->match = memory_compare(replay->kernel->memory, new->addr, new->bytes, new->len);
	replay->nr_repeats += change->match == MATCH_EQUAL;
	return change->match != MATCH_EQUAL;
}

static bool take_poke(struct replay *replay, const struct event *event, uint64_t until,
		      struct change *change)
{
	struct kernel *kernel = replay->kernel;
	struct region *region = event->loads ? text_being_loaded(replay, event->loads - 1) :
					       region_in(kernel, event->addr, 1);
	uint64_t end = region && region->kind != KIND_KPROBE ? region->end : 0;

	change->place = place_of(kernel, event->addr);
	change->subject = change->place;
	change->kind = region ? region->kind : KIND_OTHER;
	if (event->old_len && event->new_len) {
		take_patch(replay, event, change);
	} else if (event->new_len) {
		change->new = join_pieces(replay, event, until, end);
	} else {
		change->action = ACTION_ERASED;
		change->old = join_pieces(replay, event, until, end);
		change->match = memory_compare(kernel->memory, event->addr, change->old.bytes,
					       change->old.len);
	}
	/* What comes or goes is the region's, and not its first function's. */
	if (!(event->old_len && event->new_len) && region && region->name) {
		change->place.symbol = region->name;
		change->place.offset = event->addr - region->start;
		change->subject = change->place;
	}
	if (!event->old_len && !take_birth(replay, region, change))
		return false;
	if (change->old.len > change->new.len)
		memory_forget(kernel->memory, event->addr, change->old.len);
	memory_write(kernel->memory, event->addr, change->new.bytes, change->new.len);
	return true;
}

static bool take_event(struct replay *replay, const struct event *event, uint64_t until,
		       struct change *change)
{
	void *task = GUINT_TO_POINTER(event->tid);

	switch (event->type) {
	case EVENT_POKE:
		return take_poke(replay, event, until, change);
	case EVENT_SYMBOL:
	case EVENT_TEXT:
	case EVENT_INIT_TEXT:
		return take_name(replay, event, change);
	case EVENT_MAP:
		if (!replay->has_symbols)
			take_map(replay->kernel, event);
		return false;
	case EVENT_COMM:
		g_hash_table_insert(replay->tasks, task, (void *)event->name);
		return false;
	case EVENT_FORK:
		/* For a task that perf found, its own name follows. */
		g_hash_table_insert(replay->tasks, task,
				    g_hash_table_lookup(replay->tasks,
							GUINT_TO_POINTER(event->addr)));
		return false;
	case EVENT_LOST:
		change->action = ACTION_LOST;
		change->kind = KIND_OTHER;
		change->size = event->addr;
		return true;
	default:
		return false;
	}
}

bool replay_next(struct replay *replay, uint64_t until, struct change *change)
{
	const GArray *events = replay->recording->events;

	if (replay->leaving)
		remove_region(replay->kernel, g_steal_pointer(&replay->leaving));
	while (replay->next < events->len &&
	       event_at(replay->recording, replay->next)->time <= until) {
		const struct event *event = event_at(replay->recording, replay->next++);

		if (replay->next % 4096 == 0)
			show_progress("Replaying", replay->next, events->len);
		*change = (struct change) { .time = event->time, .tid = event->tid };
		if (take_event(replay, event, until, change)) {
			change->task =
				g_hash_table_lookup(replay->tasks, GUINT_TO_POINTER(event->tid));
			return true;
		}
	}
	return false;
}

static bool is_half_done(const struct kernel *kernel, const struct event *event)
{
	const uint8_t *old = event->bytes, *new = old + event->old_len;
	uint8_t passing = kernel->arch->passing_byte;
	size_t rest = event->old_len - 1;

	return *old != passing && *new != passing &&
	       memory_compare(kernel->memory, event->addr, &passing, 1) == MATCH_EQUAL &&
	       (memory_compare(kernel->memory, event->addr + 1, old + 1, rest) == MATCH_EQUAL ||
		memory_compare(kernel->memory, event->addr + 1, new + 1, rest) == MATCH_EQUAL);
}

/* The copy can catch a poke midway. If its task is preempted, the record comes much later. */
static void undo_half_done_pokes(struct replay *replay)
{
	for (size_t i = 0; i < replay->recording->events->len; i++) {
		const struct event *event = event_at(replay->recording, i);

		if (event->type == EVENT_POKE && event->old_len > 1 &&
		    event->old_len == event->new_len && is_half_done(replay->kernel, event))
			memory_write(replay->kernel->memory, event->addr, event->bytes,
				     event->old_len);
	}
}

/* perf copies the base image while it records, so that may have some of the first changes. */
static void undo_early_pokes(struct replay *replay)
{
	struct memory *memory = replay->kernel->memory;

	for (size_t i = replay->recording->events->len; i--;) {
		const struct event *event = event_at(replay->recording, i);

		if (event->time < replay->recording->copied_by && event->type == EVENT_POKE &&
		    event->old_len == event->new_len &&
		    memory_compare(memory, event->addr, event->bytes + event->old_len,
				   event->new_len) == MATCH_EQUAL)
			memory_write(memory, event->addr, event->bytes, event->old_len);
	}
}

static void load_base(struct replay *replay, const char *folder)
{
	g_autofree char *kallsyms = g_build_filename(folder, "kallsyms", NULL);
	g_autofree char *modules = g_build_filename(folder, "modules", NULL);
	g_autofree char *kcore = g_build_filename(folder, "kcore", NULL);

	replay->damage = load_kallsyms(replay->kernel, kallsyms, modules);
	replay->has_symbols = g_tree_nnodes(replay->kernel->regions);
	if (replay->damage || !g_file_test(kcore, G_FILE_TEST_EXISTS))
		return;
	replay->damage = load_kcore(replay->kernel, kcore);
	replay->has_bytes = !replay->damage;
	if (replay->kernel->arch->passing_byte)
		undo_half_done_pokes(replay);
	undo_early_pokes(replay);
}

struct replay *replay_new(struct recording *recording, const struct arch *arch, const char *base)
{
	struct replay *replay = g_new0(struct replay, 1);

	replay->recording = recording;
	replay->kernel = kernel_new(arch);
	replay->tasks = g_hash_table_new(NULL, NULL);
	replay->texts = g_hash_table_new(NULL, NULL);
	replay->pieces = g_byte_array_new();
	if (base)
		load_base(replay, base);
	if (recording->data.damage) {
		if (replay->damage)
			note("%s", replay->damage);
		g_free(replay->damage);
		replay->damage = g_strdup(recording->data.damage);
	}
	return replay;
}

void replay_free(struct replay *replay)
{
	kernel_free(replay->kernel);
	recording_free(replay->recording);
	g_hash_table_unref(replay->tasks);
	g_hash_table_unref(replay->texts);
	g_byte_array_unref(replay->pieces);
	g_free(replay->damage);
	g_free(replay);
}
