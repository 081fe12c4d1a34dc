/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CONVERT_H
#define _POKETRACE_CONVERT_H

#include "ring.h"

/**
 * struct poketrace_merge - one CPU's records and other events, on their way into a ring buffer
 * @to: that buffer. The merge must be its only writer.
 * @cpu: the CPU
 * @ring: the records, or NULL for none. Its tail moves as they are merged.
 * @end: where to stop in @ring
 * @desk: room to decode @ring
 * @last_boot: NULL, unless @ring is from there
 * @events: the buffer from which to consume the other events, or NULL
 * @iterator: or else where to read them, without consuming them
 * @nr_events: how many events there were before @end was taken. Later ones may be later than a
 *	record that is not within @end, so the merge stops before them once the records are done.
 * @gap: how many records and events were lost just before the next one
 * @page: the page of @to that is being filled
 * @event: the next of the other events, or NULL
 * @event_time: its time
 */
struct poketrace_merge {
	struct trace_buffer *to;
	int cpu;
	struct poketrace_ring *ring;
	struct poketrace_ring_end end;
	struct poketrace_desk *desk;
	const struct poketrace_last_boot *last_boot;
	struct trace_buffer *events;
	struct ring_buffer_iter *iterator;
	unsigned long nr_events;
	unsigned long gap;

	struct poketrace_page page;
	struct ring_buffer_event *event;
	u64 event_time;
};

enum poketrace_progress {
	POKETRACE_MERGE_GOES_ON,
	POKETRACE_MERGE_IS_DONE,
	POKETRACE_MERGE_IS_FULL,
};

enum poketrace_progress poketrace_merge_step(struct poketrace_merge *merge);

#endif /* _POKETRACE_CONVERT_H */
