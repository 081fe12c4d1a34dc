/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a recording that concern kernel text, in order of time. */
#ifndef _POKETRACE_TOOL_RECORDING_H
#define _POKETRACE_TOOL_RECORDING_H

#include "perf_data.h"

enum event_type {
	EVENT_POKE,
	/* KSYMBOL */
	EVENT_SYMBOL,
	/* Labels. Those of functions follow that of their text. */
	EVENT_TEXT,
	EVENT_INIT_TEXT,
	EVENT_FUNCTION,
	/* What perf found as it began: the kernel's text, or a module's. */
	EVENT_MAP,
	EVENT_COMM,
	EVENT_FORK,
	EVENT_LOST,
};

/**
 * struct event - one record
 * @time: zero if perf made it up to describe the start
 * @addr: for EVENT_FORK the parent, and for EVENT_LOST how many records
 * @bytes: of a poke: the old ones, and then the new
 * @name: of anything else that has one
 * @size: of code that has a name
 * @tid: the task
 * @loads: for a poke by the module loader, the index of its text's label plus one
 * @old_len: of a poke
 * @new_len: of a poke
 * @type: an enum event_type
 * @ends: code that has a name goes
 * @too_large: a module's text that comes without bytes
 */
struct event {
	uint64_t time;
	uint64_t addr;
	union {
		const uint8_t *bytes;
		const char *name;
	};
	union {
		uint32_t size;
		uint32_t loads;
	};
	uint32_t tid;
	uint16_t old_len;
	uint16_t new_len;
	uint8_t type;
	bool ends;
	bool too_large;
};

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

static inline bool is_module_text(const struct event *event)
{
	return event->type == EVENT_TEXT || event->type == EVENT_INIT_TEXT;
}

/* @path is a file, a folder, or "-". Exits if it does not open. */
struct recording *recording_open(const char *path);
struct recording *recording_from(FILE *file, const char *name);
void recording_free(struct recording *recording);

#endif /* _POKETRACE_TOOL_RECORDING_H */
