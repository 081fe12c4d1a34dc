/* SPDX-License-Identifier: GPL-2.0 */
/* The container that perf writes: a file or a pipe, perhaps compressed. */
#ifndef _POKETRACE_TOOL_PERF_DATA_H
#define _POKETRACE_TOOL_PERF_DATA_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* One of perf's own records: it has read each ring once more. */
#define PERF_RECORD_FINISHED_ROUND 68

/* @body is what lies between the header and the sample id. Zero stands for what is missing. */
struct perf_record {
	uint32_t type;
	uint16_t misc;
	const uint8_t *body;
	size_t size;
	uint64_t time;
	uint32_t tid;
};

/**
 * struct perf_data - a recording that is being read
 * @take: gets each record but samples, in the file's order. Returns what is wrong with it, or NULL.
 * @context: for @take
 * @layouts: for each event, which fields its sample ids have
 * @layout_of_id: the same by sample id
 * @poke_layout: that of the event which asked for text pokes
 * @has_text_pokes: an event asked for them
 * @has_more_files: perf record --threads put the records into data.0 and so on
 * @machine: what uname -m said, or NULL
 * @damage: why something could not be read, or NULL. The first cause is kept.
 */
struct perf_data {
	const char *(*take)(void *context, const struct perf_record *record);
	void *context;
	GArray *layouts;
	GHashTable *layout_of_id;
	unsigned int poke_layout;
	bool has_text_pokes;
	bool has_more_files;
	char *machine;
	char *damage;
};

void perf_data_read(struct perf_data *data, FILE *file, const char *name);
/* For data.0 and so on, which have no header. */
void perf_data_read_more(struct perf_data *data, FILE *file, const char *name);
void perf_data_clear(struct perf_data *data);

#endif /* _POKETRACE_TOOL_PERF_DATA_H */
