// SPDX-License-Identifier: GPL-2.0
/* The format is in Linux's tools/perf/Documentation/perf.data-file-format.txt. */
#include <errno.h>
#include <sys/stat.h>
#include <zstd.h>

#include "common/bytes.h"
#include "common/output.h"
#include "perf_data.h"

#define PIPE_HEADER_SIZE	16
#define FILE_HEADER_SIZE	104
#define RECORD_HEADER_SIZE	8
#define SECTION_SIZE		16
#define MAX_RECORD_SIZE		65536
#define UNTIL_THE_END		UINT64_MAX

/* Offsets in the file's header, and in an event's attributes. */
enum { HEADER_ATTR_SIZE = 16, HEADER_ATTRS = 24, HEADER_DATA = 40, HEADER_FEATURES = 72 };
enum { ATTR_SIZE = 4, ATTR_SAMPLE_TYPE = 24, ATTR_FLAGS = 40 };
enum { FLAG_SAMPLE_ID_ALL = 18, FLAG_TEXT_POKE = 33 };
enum { FEATURE_ARCH = 6, FEATURE_DIR_FORMAT = 24 };

/* The types that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST = 255,
};

#define ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/**
 * struct input - one file
 * @data: the recording that it belongs to
 * @file: the file
 * @name: for messages
 * @size: zero for a pipe
 * @at: how far it has been read
 * @blamed: the offset of the record or the section at hand
 * @zstd: all compressed records of a file are one stream
 * @unpacked: what has come out of that, and is not yet a whole record
 */
struct input {
	struct perf_data *data;
	FILE *file;
	const char *name;
	uint64_t size;
	uint64_t at;
	uint64_t blamed;
	ZSTD_DStream *zstd;
	ZSTD_outBuffer unpacked;
};

static bool damaged(struct input *in, const char *cause)
{
	if (!in->data->damage)
		in->data->damage =
			g_strdup_printf("%s, at offset %lu: %s", in->name, in->blamed, cause);
	return false;
}

static bool read_bytes(struct input *in, void *bytes, size_t size)
{
	size_t got = fread_unlocked(bytes, 1, size, in->file);

	in->at += got;
	return got == size ||
	       damaged(in, ferror(in->file) ? g_strerror(errno) : "the recording is cut short");
}

static bool skip_bytes(struct input *in, uint64_t size)
{
	static uint8_t bytes[MAX_RECORD_SIZE];

	for (; size > sizeof(bytes); size -= sizeof(bytes)) {
		if (!read_bytes(in, bytes, sizeof(bytes)))
			return false;
	}
	return read_bytes(in, bytes, size);
}

static bool seek(struct input *in, uint64_t offset)
{
	if (offset > in->size || fseeko(in->file, offset, SEEK_SET))
		return damaged(in, "the recording is cut short, or an offset in it is wrong");
	in->at = offset;
	return true;
}

static void add_event(struct perf_data *data, const uint8_t *attr)
{
	uint64_t flags = get64(attr + ATTR_FLAGS);
	unsigned int layout = flags >> FLAG_SAMPLE_ID_ALL & 1 ?
			      get64(attr + ATTR_SAMPLE_TYPE) & ID_FIELDS : 0;

	g_array_append_val(data->layouts, layout);
	if (flags >> FLAG_TEXT_POKE & 1) {
		data->has_text_pokes = true;
		data->poke_layout = layout;
	}
}

/* Of the event that was added last. */
static void add_id(struct perf_data *data, uint64_t id)
{
	unsigned int layout = g_array_index(data->layouts, unsigned int, data->layouts->len - 1);

	g_hash_table_insert(data->layout_of_id, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(layout));
}

static size_t size_of_fields(unsigned int fields)
{
	return sizeof(uint64_t) * __builtin_popcount(fields);
}

/* perf sees to it that all events have their id at the same distance from a record's end. */
static unsigned int layout_of(const struct perf_data *data, const struct perf_record *record)
{
	unsigned int first = g_array_index(data->layouts, unsigned int, 0);
	unsigned int id_onwards = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	size_t from_end = size_of_fields(first & PERF_SAMPLE_IDENTIFIER ?: first & id_onwards);
	void *id, *layout;

	if (!(first & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || record->size < from_end)
		return first;
	id = GSIZE_TO_POINTER(get64(record->body + record->size - from_end));
	return g_hash_table_lookup_extended(data->layout_of_id, id, NULL, &layout) ?
	       GPOINTER_TO_UINT(layout) : first;
}

/* Of a text poke or a KSYMBOL, up to its sample id. Zero for other records. */
static size_t size_of_content(const struct perf_record *record)
{
	size_t size = 0;

	if (record->type == PERF_RECORD_TEXT_POKE && record->size >= 12)
		size = 12 + get16(record->body + 8) + get16(record->body + 10);
	if (record->type == PERF_RECORD_KSYMBOL && record->size >= 16)
		size = 16 + strnlen((const char *)record->body + 16, record->size - 16) + 1;
	return (size + 7) & ~7;
}

/* Older kernels leave room in these for the sample id of each event that got them before. */
static void drop_unused_room(const struct perf_data *data, struct perf_record *record)
{
	size_t content = size_of_content(record);
	size_t used = content + size_of_fields(data->poke_layout);

	if (!content || record->size <= used)
		return;
	for (size_t i = 0; i < data->layouts->len; i++) {
		if (record->size ==
		    content + size_of_fields(g_array_index(data->layouts, unsigned int, i)))
			return;
	}
	record->size = used;
}

static bool take_sample_id(struct input *in, struct perf_record *record)
{
	const uint8_t *field;
	unsigned int layout;

	if (!in->data->layouts->len)
		return damaged(in, "a record comes before any event is described");
	drop_unused_room(in->data, record);
	layout = layout_of(in->data, record);
	if (record->size < size_of_fields(layout))
		return damaged(in, "a record is too short for its sample id");
	record->size -= size_of_fields(layout);
	field = record->body + record->size;
	if (layout & PERF_SAMPLE_TID)
		record->tid = get32(field + sizeof(uint32_t));
	if (layout & PERF_SAMPLE_TIME)
		record->time = get64(field + size_of_fields(layout & PERF_SAMPLE_TID));
	return true;
}

static bool take_attr(struct input *in, const struct perf_record *record)
{
	size_t size = record->size < PERF_ATTR_SIZE_VER0 ? 0 : get32(record->body + ATTR_SIZE);

	if (size < PERF_ATTR_SIZE_VER0 || size > record->size)
		return damaged(in, "an event's attributes have a wrong size");
	add_event(in->data, record->body);
	for (; size + sizeof(uint64_t) <= record->size; size += sizeof(uint64_t))
		add_id(in->data, get64(record->body + size));
	return true;
}

/* A string has its length before it. */
static void take_machine(struct perf_data *data, const uint8_t *string, size_t size)
{
	g_free(data->machine);
	data->machine = size < sizeof(uint32_t) ? NULL :
			g_strndup((const char *)string + sizeof(uint32_t), size - sizeof(uint32_t));
}

static bool take_record(struct input *in, const uint8_t *bytes)
{
	struct perf_record record = {
		.type = get32(bytes),
		.misc = get16(bytes + 4),
		.size = get16(bytes + 6) - RECORD_HEADER_SIZE,
		.body = bytes + RECORD_HEADER_SIZE,
	};
	const char *fault;

	if (record.type == PERF_RECORD_SAMPLE)
		return true;
	if (record.type == RECORD_ATTR)
		return take_attr(in, &record);
	if (record.type == RECORD_FEATURE && record.size >= 8 && get64(record.body) == FEATURE_ARCH)
		take_machine(in->data, record.body + 8, record.size - 8);
	if (record.type < RECORD_ATTR && !take_sample_id(in, &record))
		return false;
	fault = in->data->take(in->data->context, &record);
	return !fault || damaged(in, fault);
}

/* Returns the record's size, or zero. */
static size_t check_header(struct input *in, const uint8_t *header)
{
	if (!get32(header) || get32(header) > RECORD_LAST)
		return damaged(in, "a record is of no known type");
	if (get16(header + 6) < RECORD_HEADER_SIZE)
		return damaged(in, "a record is shorter than its own header");
	return get16(header + 6);
}

static bool take_unpacked(struct input *in)
{
	const uint8_t *next = in->unpacked.dst;
	size_t left = in->unpacked.pos;

	while (left >= RECORD_HEADER_SIZE) {
		size_t size = check_header(in, next);

		if (size > left)
			break;
		if (!size || !take_record(in, next))
			return false;
		next += size;
		left -= size;
	}
	memmove(in->unpacked.dst, next, left);
	in->unpacked.pos = left;
	return true;
}

static bool unpack(struct input *in, const uint8_t *bytes, size_t size)
{
	ZSTD_inBuffer packed = { .src = bytes, .size = size };
	bool may_have_more;

	if (!in->zstd) {
		in->zstd = ZSTD_createDStream();
		in->unpacked.size = 2 * MAX_RECORD_SIZE;
		in->unpacked.dst = g_malloc(in->unpacked.size);
	}
	do {
		size_t result = ZSTD_decompressStream(in->zstd, &in->unpacked, &packed);

		if (ZSTD_isError(result)) {
			g_autofree char *cause =
				g_strconcat("zstd: ", ZSTD_getErrorName(result), NULL);

			return damaged(in, cause);
		}
		may_have_more = packed.pos < packed.size || in->unpacked.pos == in->unpacked.size;
		if (!take_unpacked(in))
			return false;
	} while (may_have_more);
	return true;
}

/* Some records have further data inside or after them, whose length comes first. */
static bool read_record(struct input *in)
{
	static uint8_t bytes[MAX_RECORD_SIZE];
	uint8_t *body = bytes + RECORD_HEADER_SIZE;
	size_t size;

	in->blamed = in->at;
	if (!read_bytes(in, bytes, RECORD_HEADER_SIZE) || !check_header(in, bytes))
		return false;
	size = get16(bytes + 6) - RECORD_HEADER_SIZE;
	memset(body, 0, sizeof(uint64_t));
	if (!read_bytes(in, body, size))
		return false;

	switch (get32(bytes)) {
	case RECORD_TRACING_DATA:
		return skip_bytes(in, get32(body));
	case RECORD_AUXTRACE:
		return skip_bytes(in, get64(body));
	case RECORD_COMPRESSED:
		return unpack(in, body, size);
	case RECORD_COMPRESSED2:
		if (size < sizeof(uint64_t) || get64(body) > size - sizeof(uint64_t))
			return damaged(in, "compressed data is longer than its record");
		return unpack(in, body + sizeof(uint64_t), get64(body));
	default:
		return take_record(in, bytes);
	}
}

static bool has_more(struct input *in, uint64_t end)
{
	if (end != UNTIL_THE_END)
		return in->at < end;
	return ungetc(getc_unlocked(in->file), in->file) != EOF || ferror(in->file);
}

static bool read_records(struct input *in, uint64_t end)
{
	bool ok = true;

	for (unsigned long nr = 0; ok && has_more(in, end); nr++) {
		if (nr % 4096 == 0)
			show_progress("Reading", in->at, in->size);
		ok = read_record(in);
	}
	if (ok && in->at > end)
		ok = damaged(in, "a record goes past the end of the data");
	if (ok && in->unpacked.pos)
		ok = damaged(in, "the compressed data ends inside a record");
	ZSTD_freeDStream(in->zstd);
	g_free(in->unpacked.dst);
	return ok;
}

/* An entry is an event's attributes, and then where its ids are. */
static bool read_event(struct input *in, uint64_t offset, uint64_t size, uint64_t *id_bytes)
{
	uint8_t attr[PERF_ATTR_SIZE_VER0], ids[SECTION_SIZE], id[sizeof(uint64_t)];

	in->blamed = offset;
	if (!seek(in, offset) || !read_bytes(in, attr, sizeof(attr)) ||
	    !seek(in, offset + size - SECTION_SIZE) || !read_bytes(in, ids, sizeof(ids)) ||
	    !seek(in, get64(ids)))
		return false;
	if (get64(ids + 8) > in->size - *id_bytes)
		return damaged(in, "the events have more ids than the file has room for");
	*id_bytes += get64(ids + 8);
	add_event(in->data, attr);
	for (uint64_t i = 0; i < get64(ids + 8) / sizeof(id); i++) {
		if (!read_bytes(in, id, sizeof(id)))
			return false;
		add_id(in->data, get64(id));
	}
	return true;
}

static bool read_events(struct input *in, const uint8_t *header)
{
	uint64_t size = get64(header + HEADER_ATTR_SIZE), id_bytes = 0;

	in->blamed = HEADER_ATTR_SIZE;
	if (size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || size > MAX_RECORD_SIZE)
		return damaged(in, "the events' attributes have a wrong size");
	for (uint64_t i = 0; i < get64(header + HEADER_ATTRS + 8) / size; i++) {
		if (!read_event(in, get64(header + HEADER_ATTRS) + i * size, size, &id_bytes))
			return false;
	}
	return true;
}

/* After the records comes a table with a section for each feature that the header lists. */
static bool read_features(struct input *in, uint64_t table, const uint8_t *features)
{
	uint8_t section[SECTION_SIZE], string[68];

	for (unsigned int feature = 0; feature < 256; feature++) {
		size_t size;

		if (!(features[feature / 8] >> feature % 8 & 1))
			continue;
		in->blamed = table;
		if (!seek(in, table) || !read_bytes(in, section, sizeof(section)) ||
		    !seek(in, get64(section) + get64(section + 8)))
			return false;
		table += sizeof(section);
		if (feature != FEATURE_ARCH)
			continue;
		size = MIN(get64(section + 8), sizeof(string));
		if (!seek(in, get64(section)) || !read_bytes(in, string, size))
			return false;
		take_machine(in->data, string, size);
	}
	return true;
}

static void read_file(struct input *in, const uint8_t *header)
{
	uint64_t start = get64(header + HEADER_DATA), size = get64(header + HEADER_DATA + 8);

	in->data->has_more_files = get64(header + HEADER_FEATURES) >> FEATURE_DIR_FORMAT & 1;
	if (!read_events(in, header))
		return;
	in->blamed = HEADER_DATA;
	if (!seek(in, start) || !read_records(in, size ? start + size : UNTIL_THE_END))
		return;
	in->blamed = in->at;
	if (size)
		read_features(in, start + size, header + HEADER_FEATURES);
	else
		damaged(in, "perf did not finish the recording");
}

static uint64_t size_of(FILE *file)
{
	off_t at = ftello(file), size;

	if (at < 0 || fseeko(file, 0, SEEK_END))
		return 0;
	size = ftello(file);
	fseeko(file, at, SEEK_SET);
	return size;
}

/* A file's parts are in no fixed order, so one that comes through a pipe has to be kept. */
static void read_piped_file(struct input *in, const uint8_t *header)
{
	static uint8_t bytes[MAX_RECORD_SIZE];
	FILE *copy = tmpfile();
	size_t got;

	if (!copy)
		fail("cannot make a temporary file: %s", g_strerror(errno));
	fwrite(header, 1, FILE_HEADER_SIZE, copy);
	while ((got = fread(bytes, 1, sizeof(bytes), in->file)))
		fwrite(bytes, 1, got, copy);
	if (fflush(copy) || ferror(copy) || ferror(in->file))
		fail("cannot keep %s in a temporary file: %s", in->name, g_strerror(errno));
	in->file = copy;
	in->size = size_of(copy);
	read_file(in, header);
	fclose(copy);
}

/* Why a file that lacks perf's magic number cannot be read. */
static const char *other_format(const uint8_t *header)
{
	static const struct {
		const char *magic;
		const char *cause;
	} formats[] = {
		{ "2ELIFREP", "the recording is of a big-endian machine" },
		{ "PERFFILE", "this is perf's old PERFFILE format, which has no text pokes" },
		{ "ELIFFREP", "this is perf's old PERFFILE format, which has no text pokes" },
		{ "\x1f\x8b", "the file is compressed with gzip; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "the file is compressed with zstd; unpack it first" },
		{ "\3757zXZ", "the file is compressed with xz; unpack it first" },
		{ "BZh", "the file is compressed with bzip2; unpack it first" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!memcmp(header, formats[i].magic, strlen(formats[i].magic)))
			return formats[i].cause;
	}
	return "this is not a recording of perf";
}

void perf_data_read(struct perf_data *data, FILE *file, const char *name)
{
	struct input in = { .data = data, .file = file, .name = name, .size = size_of(file) };
	uint8_t header[FILE_HEADER_SIZE] = {};

	data->layouts = g_array_new(false, false, sizeof(unsigned int));
	data->layout_of_id = g_hash_table_new(NULL, NULL);
	in.at = fread(header, 1, PIPE_HEADER_SIZE, file);
	if (!in.at)
		damaged(&in, ferror(file) ? g_strerror(errno) : "the file is empty");
	else if (memcmp(header, "PERFILE2", MIN(in.at, 8)))
		damaged(&in, other_format(header));
	else if (get64(header + 8) == PIPE_HEADER_SIZE)
		read_records(&in, UNTIL_THE_END);
	else if (!read_bytes(&in, header + in.at, FILE_HEADER_SIZE - in.at))
		return;
	else if (in.size)
		read_file(&in, header);
	else
		read_piped_file(&in, header);
}

void perf_data_read_more(struct perf_data *data, FILE *file, const char *name)
{
	struct input in = { .data = data, .file = file, .name = name, .size = size_of(file) };

	read_records(&in, UNTIL_THE_END);
}

void perf_data_clear(struct perf_data *data)
{
	g_clear_pointer(&data->layouts, g_array_unref);
	g_clear_pointer(&data->layout_of_id, g_hash_table_unref);
	g_free(data->machine);
	g_free(data->damage);
}
