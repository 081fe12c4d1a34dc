// SPDX-License-Identifier: GPL-2.0
/*
 * poketrace timeline, for a file of calls: a trace in Perfetto's own format.
 *
 * Each track is a sequence of its own there, with a clock that counts from its last packet and with
 * names that are sent once. That leaves about 12 bytes for each end of a call.
 */
#include "commands/perfetto.pb-c.h"
#include "common/whole_file.h"
#include "reading.h"

enum { SLICE_BEGIN = 1, SLICE_END, INSTANT };

#define FORGETS_EARLIER_STATE	1
#define CLOCK_OF_TRACE		6
#define CLOCK_OF_SEQUENCE	64
/* Each CPU has a thread that stands for whatever was not recorded. No real PID is this high. */
#define FIRST_STAND_IN		(1 << 22)

/* The high half of a track's key. The low half is its PID or its CPU. */
enum track_kind {
	TRACK_TASK,
	TRACK_IDLE,
	TRACK_INTERRUPTS,
	TRACK_TRIGGERS,
	TRACK_POKES,
	TRACK_LOSSES
};

/**
 * struct track - one row of the timeline
 * @id: of the track, and of its sequence
 * @time: of its last packet
 * @tgid: for a task, the process that it was first given
 * @name: for a task, the last name that it was given
 * @has_name: for each function, whether the sequence has been sent its name
 */
struct track {
	unsigned int id;
	uint64_t time;
	unsigned int tgid;
	char name[17];
	GArray *has_name;
};

struct runner {
	/* It only fills the time up to the next snapshot. */
	bool is_between;
	unsigned int pid;
	char *name;
};

/**
 * struct pftrace - the view
 * @view: for the model
 * @model: the model
 * @file: being written
 * @tracks: by key
 * @running: for each CPU, the struct runner that Perfetto thinks it runs
 * @since: when the snapshot at hand began
 * @nr_slices: so far
 * @buffer: for one packet
 */
struct pftrace {
	struct view view;
	struct model *model;
	FILE *file;
	GHashTable *tracks;
	GHashTable *running;
	uint64_t since;
	uint64_t nr_slices;
	GByteArray *buffer;
};

static void write_packet(struct pftrace *trace, PfPacket *packet)
{
	PfTrace whole = PF_TRACE__INIT;
	size_t size;

	whole.packet = packet;
	/* Only a name can make a packet long, and to measure each would take half of the time. */
	if (!packet->event || packet->names || packet->event->name)
		g_byte_array_set_size(trace->buffer, MAX(pf_trace__get_packed_size(&whole), 256));
	size = pf_trace__pack(&whole, trace->buffer->data);
	fwrite_unlocked(trace->buffer->data, size, 1, trace->file);
}

static PfPacket packet_for(const struct track *track)
{
	PfPacket packet = PF_PACKET__INIT;

	packet.has_sequence = true;
	packet.sequence = track->id;
	return packet;
}

static void begin_sequence(struct pftrace *trace, const struct track *track)
{
	PfClock ours = PF_CLOCK__INIT, theirs = PF_CLOCK__INIT, *both[] = { &ours, &theirs };
	PfDefaults defaults = PF_DEFAULTS__INIT;
	PfClocks clocks = PF_CLOCKS__INIT;
	PfPacket packet = packet_for(track);
	PfEvent event = PF_EVENT__INIT;

	ours.id = CLOCK_OF_SEQUENCE;
	ours.counts_steps = true;
	ours.time = track->time;
	theirs.id = CLOCK_OF_TRACE;
	theirs.time = track->time;
	clocks.n_clocks = G_N_ELEMENTS(both);
	clocks.clocks = both;
	event.has_track = true;
	event.track = track->id;
	defaults.clock = CLOCK_OF_SEQUENCE;
	defaults.event = &event;
	packet.has_flags = true;
	packet.flags = FORGETS_EARLIER_STATE;
	packet.clocks = &clocks;
	packet.defaults = &defaults;
	write_packet(trace, &packet);
}

/* With a @task, the track is that thread's. */
static void name_track(struct pftrace *trace, struct track *track, const char *name,
		       const struct task *task)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	PfPacket packet = packet_for(track);
	PfThread thread = PF_THREAD__INIT;
	PfTrack about = PF_TRACK__INIT;

	about.id = track->id;
	if (task) {
		track->tgid = track->tgid ?: task->tgid ?: task->pid;
		memcpy(track->name, task->name, sizeof(track->name));
		thread.tgid = track->tgid;
		thread.pid = task->pid;
		thread.name = valid;
		about.thread = &thread;
	} else {
		about.name = valid;
	}
	packet.track = &about;
	write_packet(trace, &packet);
}

static void free_track(void *track)
{
	g_array_unref(((struct track *)track)->has_name);
	g_free(track);
}

static struct track *track_of(struct pftrace *trace, enum track_kind kind, unsigned int number)
{
	static const char * const names[] = {
		[TRACK_IDLE] = "Idle", [TRACK_INTERRUPTS] = "Interrupts", [TRACK_TRIGGERS] = "Triggers",
		[TRACK_POKES] = "Text pokes", [TRACK_LOSSES] = "Losses",
	};
	void *key = GSIZE_TO_POINTER((size_t)kind << 32 | number);
	struct track *track = g_hash_table_lookup(trace->tracks, key);
	g_autofree char *name = NULL;

	if (track)
		return track;
	track = g_new(struct track, 1);
	*track = (struct track) {
		g_hash_table_size(trace->tracks) + 2, trace->since,
		.has_name = g_array_new(false, true, sizeof(bool)),
	};
	g_hash_table_insert(trace->tracks, key, track);
	begin_sequence(trace, track);
	if (kind == TRACK_TASK)
		return track;
	name = g_strdup_printf(kind <= TRACK_INTERRUPTS ? "%s, CPU %u" : "%s", names[kind], number);
	name_track(trace, track, name, NULL);
	return track;
}

static void write_event(struct pftrace *trace, struct track *track, uint64_t time, PfEvent *event,
			PfNames *names)
{
	PfPacket packet = packet_for(track);

	packet.has_time = true;
	packet.time = time - MIN(time, track->time);
	packet.event = event;
	packet.names = names;
	event->has_type = true;
	track->time += packet.time;
	write_packet(trace, &packet);
}

static void write_mark(struct pftrace *trace, enum track_kind kind, uint64_t time, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	PfEvent event = PF_EVENT__INIT;

	event.type = INSTANT;
	event.name = valid;
	write_event(trace, track_of(trace, kind, 0), time, &event, NULL);
}

static struct track *track_of_task(struct pftrace *trace, const struct task *task)
{
	struct track *track = task->pid ? track_of(trace, TRACK_TASK, task->pid) :
					  track_of(trace, TRACK_IDLE, task->cpu);

	if (task->pid && (!track->tgid || strcmp(track->name, task->name)))
		name_track(trace, track, task->name, task);
	return track;
}

/* Soft interrupts stay on the track of their caller, since a realtime kernel can preempt them. */
static void enter(struct view *view, struct task *task, struct call *call)
{
	struct pftrace *trace = view_of(struct pftrace, view);
	const struct call *caller = caller_of(task, call);
	const unsigned int id = call->function->id;
	PfEvent event = PF_EVENT__INIT;
	PfNames names = PF_NAMES__INIT;
	PfName name = PF_NAME__INIT;
	struct track *track;

	if (call->level & ~POKETRACE_LEVEL_SOFTIRQ && !call->beginning &&
	    !(caller && caller->level & ~POKETRACE_LEVEL_SOFTIRQ))
		track = track_of(trace, TRACK_INTERRUPTS, call->cpu);
	else
		track = caller ? caller->data : track_of_task(trace, task);
	call->data = track;
	if (id >= track->has_name->len)
		g_array_set_size(track->has_name, id + 1);
	if (!g_array_index(track->has_name, bool, id)) {
		g_array_index(track->has_name, bool, id) = true;
		name.id = id + 1;
		name.text = call->function->label;
		names.name = &name;
	}
	event.type = SLICE_BEGIN;
	event.has_name_id = true;
	event.name_id = id + 1;
	write_event(trace, track, call->start, &event, names.name ? &names : NULL);
	trace->nr_slices++;
}

static void leave(struct view *view, struct task *task, struct call *call)
{
	PfDetail detail = PF_DETAIL__INIT;
	PfEvent event = PF_EVENT__INIT;

	event.type = SLICE_END;
	event.detail = &detail;
	detail.name = "partial";
	if (!call->has_returned) {
		detail.value = "no return was seen";
	} else if (call->beginning) {
		detail.value = "began earlier";
	} else {
		detail.name = "error";
		detail.value = (char *)error_name(error_in(call->function, call->value));
		event.detail = detail.value && call->function->returns ? &detail : NULL;
	}
	write_event(view_of(struct pftrace, view), call->data, task->now, &event, NULL);
}

static void free_runner(void *runner)
{
	g_free(((struct runner *)runner)->name);
	g_free(runner);
}

static void write_switch(struct pftrace *trace, const struct task_switch *change)
{
	static const char states[] = "SDTtX";
	const char *state = change->state ? strchr(states, change->state) : NULL;
	void *cpu = GUINT_TO_POINTER(change->cpu);
	const struct runner *from = g_hash_table_lookup(trace->running, cpu);
	struct runner *to = g_new0(struct runner, 1);
	PfKernelEvents events = PF_KERNEL_EVENTS__INIT;
	PfKernelEvent event = PF_KERNEL_EVENT__INIT;
	PfPacket packet = PF_PACKET__INIT;
	PfSwitch about = PF_SWITCH__INIT;

	to->pid = change->to ? change->to->pid : FIRST_STAND_IN + change->cpu;
	to->name = g_utf8_make_valid(change->to ? change->to->name : "not recorded", -1);
	/* Perfetto takes it for an error if this is not the task that came last. */
	about.from_pid = from ? from->pid : 0;
	about.from_name = from ? from->name : "swapper";
	about.from_state = change->state == 'R' ? 0 : 1 << (state ? state - states : 0);
	about.to_name = to->name;
	about.to_pid = to->pid;
	event.time = change->time;
	event.pid = about.from_pid;
	event.task_switch = &about;
	events.cpu = change->cpu;
	events.event = &event;
	packet.has_sequence = true;
	packet.sequence = 1;
	packet.kernel_events = &events;
	write_packet(trace, &packet);
	g_hash_table_insert(trace->running, cpu, to);
}

static void switched(struct view *view, const struct task_switch *change)
{
	struct pftrace *trace = view_of(struct pftrace, view);
	const struct runner *runner =
		g_hash_table_lookup(trace->running, GUINT_TO_POINTER(change->cpu));

	/* The first task of a CPU came before the snapshot did. */
	if (change->from && (!runner || runner->is_between))
		write_switch(trace, &(struct task_switch) {
			trace->since, change->cpu, NULL, change->from, 'R' });
	write_switch(trace, change);
}

static void mark_gap(struct view *view, unsigned int cpu, uint64_t time, uint64_t nr_records)
{
	g_autofree char *text =
		g_strdup_printf("CPU %u lost %lu calls and returns", cpu, nr_records);
	struct pftrace *trace = view_of(struct pftrace, view);

	write_mark(trace, TRACK_LOSSES, time, text);
	write_switch(trace, &(struct task_switch) { time, cpu, .state = 'R' });
}

static void begin_snapshot(struct view *view, const StoredSnapshot *snapshot, size_t number)
{
	view_of(struct pftrace, view)->since = snapshot->since;
}

static void write_pokes(struct pftrace *trace, const StoredSnapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->n_pokes; i++) {
		const StoredPoke *poke = snapshot->pokes[i];
		g_autofree char *place = describe_address(trace->model->functions, poke->address);
		g_autofree char *text =
			g_strdup_printf("%s: %u bytes %s by task %u", place,
					poke->new_bytes ?: poke->old_bytes,
					!poke->old_bytes ? "written" :
					poke->new_bytes ? "patched" : "erased", poke->pid);

		write_mark(trace, TRACK_POKES, poke->time, text);
	}
	if (snapshot->lost_pokes) {
		g_autofree char *text = g_strdup_printf("%lu text pokes were lost",
							snapshot->lost_pokes);

		write_mark(trace, TRACK_LOSSES, snapshot->until, text);
		note("%s", text);
	}
}

static void end_snapshot(struct view *view, const StoredSnapshot *snapshot, size_t number)
{
	struct pftrace *trace = view_of(struct pftrace, view);
	g_autoptr(GList) cpus = g_hash_table_get_keys(trace->running);
	struct runner *runner;

	for (GList *cpu = cpus; cpu; cpu = cpu->next) {
		write_switch(trace, &(struct task_switch) {
			snapshot->until, GPOINTER_TO_UINT(cpu->data), .state = 'R' });
		runner = g_hash_table_lookup(trace->running, cpu->data);
		runner->is_between = true;
	}
	write_pokes(trace, snapshot);
	if (snapshot->trigger) {
		g_autofree char *text =
			describe_trigger(trace->model->functions, snapshot->trigger);

		write_mark(trace, TRACK_TRIGGERS, snapshot->until, text);
	}
}

enum status run_pftrace(const struct options *options, const struct call_file *file)
{
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(NULL, NULL, NULL, free_track);
	g_autoptr(GHashTable) running = g_hash_table_new_full(NULL, NULL, NULL, free_runner);
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	struct model model = begin_reading(options, file);
	struct pftrace trace = {
		{ false, false, enter, leave, switched, mark_gap, begin_snapshot, end_snapshot },
		&model, begin_file(options->output, 0666), tracks, running, .buffer = buffer,
	};
	g_autofree char *losses = NULL;

	walk(&model, &trace.view);
	losses = describe_losses(&model);
	if (losses)
		write_mark(&trace, TRACK_LOSSES, trace.since, losses);
	end_file(trace.file, options->output);
	print_timeline_summary(options, g_hash_table_size(tracks), trace.nr_slices);
	return end_reading(&model, STATUS_OK);
}
