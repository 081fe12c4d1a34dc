/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RECORD_H
#define _POKETRACE_RECORD_H

#include <linux/types.h>

struct perf_event;

/* The name that tools know from stock ftrace. */
#define POKETRACE_SYMBOL	"ftrace_trampoline"

/* A KSYMBOL record for @new_len or @old_len bytes, or a text-poke record. */
struct poketrace_record {
	bool is_symbol;
	unsigned long addr;
	const void *old_bytes;
	const void *new_bytes;
	unsigned int old_len;
	unsigned int new_len;
};

void poketrace_emit(const struct poketrace_record *record, struct perf_event *event);
void poketrace_deliver(const struct poketrace_record *record, struct perf_event *event);

bool poketrace_event_asks_for(const struct perf_event *event,
			      const struct poketrace_record *record);
bool poketrace_event_is_local(const struct perf_event *event);
const void *poketrace_ring_in_use(const struct perf_event *event);
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes);

#endif /* _POKETRACE_RECORD_H */
