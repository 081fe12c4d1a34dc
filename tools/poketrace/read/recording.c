// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "common/bytes.h"
#include "common/output.h"
#include "module_texts.h"
#include "recording.h"

/* No code is this large, or this near to the end of memory. So sums of addresses do not wrap. */
#define MAX_CODE_SIZE	(256 << 20)
#define LAST_ADDRESS	(UINT64_MAX - (1 << 20))

/* Recordings of release c6b992c have these; see "Labels" in Documentation/records.rst. */
enum { LABEL_TEXT = 1, LABEL_INIT_TEXT, LABEL_FUNCTION };
enum { LABEL_ENDS = 1, LABEL_TOO_LARGE = 2 };

static const char too_short[] = "a record is too short for its type";

static bool is_range(uint64_t addr, uint64_t size)
{
	return size <= MAX_CODE_SIZE && addr <= LAST_ADDRESS - size;
}

static const char *add_event(struct recording *recording, const struct event *event)
{
	/* perf empties the rings only once it has the base image. */
	if (recording->past_first_round && event->time)
		recording->copied_by = MIN(recording->copied_by, event->time);
	g_array_append_vals(recording->events, event, 1);
	return NULL;
}

/* The name starts at @offset, and ends the record. */
static const char *add_named(struct recording *recording, struct event *event,
			     const struct perf_record *record, size_t offset)
{
	if (!memchr(record->body + offset, 0, record->size - offset))
		return "a name in a record has no end";
	if (!is_range(event->addr, event->size))
		return "a record names an impossible range of addresses";
	event->name = g_string_chunk_insert_const(recording->strings,
						  (const char *)record->body + offset);
	return add_event(recording, event);
}

static const char *take_label(struct recording *recording, struct event *event,
			      const struct perf_record *record)
{
	unsigned int kind = event->old_len > 16 ? get16(record->body + 16) : 0;

	if (kind < LABEL_TEXT || kind > LABEL_FUNCTION) {
		recording->nr_unknown++;
		return NULL;
	}
	event->type = EVENT_TEXT + kind - LABEL_TEXT;
	event->size = get32(record->body + 12);
	event->ends = get16(record->body + 18) & LABEL_ENDS;
	event->too_large = get16(record->body + 18) & LABEL_TOO_LARGE;
	event->addr = get64(record->body + 20);
	event->old_len = 0;
	return add_named(recording, event, record, 28);
}

static const char *take_poke(struct recording *recording, struct event *event,
			     const struct perf_record *record)
{
	size_t len;

	if (record->size < 12)
		return too_short;
	event->addr = get64(record->body);
	event->old_len = get16(record->body + 8);
	event->new_len = get16(record->body + 10);
	len = event->old_len + event->new_len;
	if (len > record->size - 12)
		return "a text poke has fewer bytes than it says";
	if (!len || (!event->addr && !event->new_len))
		return take_label(recording, event, record);
	if (!is_range(event->addr, len))
		return "a text poke has an impossible address";
	/* This one is only there to make perf load vmlinux. */
	if (len == 2 && event->old_len == 1 && record->body[12] == record->body[13])
		return NULL;
	event->type = EVENT_POKE;
	event->bytes = (const uint8_t *)g_string_chunk_insert_len(
		recording->strings, (const char *)record->body + 12, len);
	return add_event(recording, event);
}

static const char *take_symbol(struct recording *recording, struct event *event,
			       const struct perf_record *record)
{
	if (record->size < 16)
		return too_short;
	event->type = EVENT_SYMBOL;
	event->addr = get64(record->body);
	event->size = get32(record->body + 8);
	event->ends = get16(record->body + 14) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	/* A BPF program that is not compiled has no code, and a placeholder stands for none. */
	if (!event->addr || !event->size ||
	    !strncmp((const char *)record->body + 16, "bpf_prog_placeholder", record->size - 16))
		return NULL;
	return add_named(recording, event, record, 16);
}

static const char *take_map(struct recording *recording, struct event *event,
			    const struct perf_record *record)
{
	size_t name = record->type == PERF_RECORD_MMAP ? 32 : 64;

	/* One that has a time only repeats what perf found. */
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL || event->time)
		return NULL;
	if (record->size < name)
		return too_short;
	event->type = EVENT_MAP;
	event->addr = get64(record->body + 8);
	/* perf lets a map run on where it does not know the end, and hides what it may not see. */
	if (!event->addr || event->addr >= LAST_ADDRESS)
		return NULL;
	event->size = MIN(get64(record->body + 16), MIN(MAX_CODE_SIZE, LAST_ADDRESS - event->addr));
	return add_named(recording, event, record, name);
}

static const char *take_comm(struct recording *recording, struct event *event,
			     const struct perf_record *record)
{
	const char *fault;

	if (record->size < 8)
		return too_short;
	event->type = EVENT_COMM;
	event->tid = get32(record->body + 4);
	fault = add_named(recording, event, record, 8);
	if (fault)
		return fault;
	/* perf lets its workload start only once it has the base image. */
	if (!event->time && !strcmp(event->name, "perf-exec"))
		recording->workload = event->tid;
	else if (event->time && event->tid == recording->workload)
		recording->copied_by = MIN(recording->copied_by, event->time);
	return NULL;
}

static const char *take(void *context, const struct perf_record *record)
{
	struct event event = { .time = record->time, .tid = record->tid };
	struct recording *recording = context;

	switch (record->type) {
	case PERF_RECORD_TEXT_POKE:
		return take_poke(recording, &event, record);
	case PERF_RECORD_KSYMBOL:
		return take_symbol(recording, &event, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_map(recording, &event, record);
	case PERF_RECORD_COMM:
		return take_comm(recording, &event, record);
	case PERF_RECORD_FORK:
		if (record->size < 16)
			return too_short;
		event.type = EVENT_FORK;
		event.tid = get32(record->body + 8);
		event.addr = get32(record->body + 12);
		return add_event(recording, &event);
	case PERF_RECORD_LOST:
		if (record->size < 16)
			return too_short;
		event.type = EVENT_LOST;
		event.addr = get64(record->body + 8);
		recording->lost_reported += event.addr;
		return add_event(recording, &event);
	case PERF_RECORD_LOST_SAMPLES:
		if (record->size < 8)
			return too_short;
		/* Only perf's own total, at the end, counts more than samples. */
		if (!record->time && !record->misc)
			recording->lost_in_all += get64(record->body);
		return NULL;
	case PERF_RECORD_FINISHED_ROUND:
		recording->past_first_round = true;
		return NULL;
	default:
		return NULL;
	}
}

static int by_time(const void *a, const void *b)
{
	const struct event *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

static struct recording *begin(void)
{
	struct recording *recording = g_new0(struct recording, 1);

	recording->data.take = take;
	recording->data.context = recording;
	recording->events = g_array_new(false, false, sizeof(struct event));
	recording->strings = g_string_chunk_new(1 << 16);
	recording->copied_by = UINT64_MAX;
	return recording;
}

static struct recording *finish(struct recording *recording)
{
	/* It is stable, so records of one time keep their order. */
	g_array_sort(recording->events, by_time);
	for (size_t i = 0; i < recording->events->len; i++) {
		const struct event *event = event_at(recording, i);

		if (event->type != EVENT_COMM && event->type != EVENT_FORK) {
			recording->first = recording->first ?: event->time;
			recording->last = event->time;
		}
	}
	/* The kernel reports a loss only before the next record, and there may have been none. */
	if (recording->lost_in_all > recording->lost_reported)
		add_event(recording, &(struct event) {
			.type = EVENT_LOST,
			.time = recording->last,
			.addr = recording->lost_in_all - recording->lost_reported,
		});
	find_module_texts(recording->events, recording->strings);
	return recording;
}

struct recording *recording_from(FILE *file, const char *name)
{
	struct recording *recording = begin();

	perf_data_read(&recording->data, file, name);
	return finish(recording);
}

static FILE *open_file(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		fail("%s: %s", path, g_strerror(errno));
	return file;
}

/* The files are numbered from zero, and the header does not say how many there are. */
static void read_more_files(struct perf_data *data, const char *first)
{
	g_autofree char *folder = g_path_get_dirname(first);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	unsigned int nr = 0;
	const char *entry;

	while (entries && (entry = g_dir_read_name(entries)))
		nr += g_regex_match_simple("^data\\.[0-9]+$", entry, G_REGEX_RAW, 0);
	for (unsigned int i = 0; i < MAX(nr, 1); i++) {
		g_autofree char *path = g_strdup_printf("%s/data.%u", folder, i);
		FILE *file = fopen(path, "r");

		if (file) {
			perf_data_read_more(data, file, path);
			fclose(file);
		} else if (!data->damage) {
			data->damage = g_strdup_printf("%s, a part of the recording: %s", path,
						       g_strerror(errno));
		}
	}
}

struct recording *recording_open(const char *path)
{
	g_autofree char *first = g_file_test(path, G_FILE_TEST_IS_DIR) ?
				 g_build_filename(path, "data", NULL) : g_strdup(path);
	struct recording *recording;
	FILE *file;

	if (!strcmp(path, "-"))
		return recording_from(stdin, "standard input");
	file = open_file(first);
	recording = begin();
	perf_data_read(&recording->data, file, first);
	fclose(file);
	if (recording->data.has_more_files)
		read_more_files(&recording->data, first);
	return finish(recording);
}

void recording_free(struct recording *recording)
{
	perf_data_clear(&recording->data);
	g_array_unref(recording->events);
	g_string_chunk_free(recording->strings);
	g_free(recording);
}
