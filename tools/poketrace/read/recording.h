/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a recording that concern kernel text, in order of time. */
#ifndef _POKETRACE_TOOL_RECORDING_H
#define _POKETRACE_TOOL_RECORDING_H

#include "event.h"
#include "perf_data.h"

/**
 * struct recording - a recording, as far as it could be read
 * @data: what its container says
 * @events: of struct event
 * @strings: their bytes and names
 * @first: the time of the first record of code, or of a loss
 * @last: that of the last
 * @copied_by: a time by which perf had copied the base image
 * @workload: the task that perf started, or zero
 * @past_first_round: perf had emptied each ring before the record at hand
 * @lost_reported: the records that the kernel has said were lost
 * @lost_in_all: those that perf counted as it ended
 * @nr_unknown: labels that only a later version of this program knows
 */
struct recording {
	struct perf_data data;
	GArray *events;
	GStringChunk *strings;
	uint64_t first;
	uint64_t last;
	uint64_t copied_by;
	uint32_t workload;
	bool past_first_round;
	uint64_t lost_reported;
	uint64_t lost_in_all;
	unsigned long nr_unknown;
};

static inline struct event *event_at(const struct recording *recording, size_t index)
{
	return &g_array_index(recording->events, struct event, index);
}

/* @path is a file, a folder, or "-". Exits if it does not open. */
struct recording *recording_open(const char *path);
struct recording *recording_from(FILE *file, const char *name);
void recording_free(struct recording *recording);

#endif /* _POKETRACE_TOOL_RECORDING_H */
