// SPDX-License-Identifier: GPL-2.0
/*
 * Merges the records of a ring with the instance's other events, by time, into a ring buffer. It
 * fills that buffer's pages itself, because to reserve and commit each event would cost more than
 * all the rest.
 */
#include "convert.h"
#include "events.h"

/* The bits of an event's header for the time since the event before it. */
#define DELTA_BITS		27
#define LONGEST_SHORT_EVENT	(RINGBUF_TYPE_DATA_TYPE_LEN_MAX * sizeof(u32))
/* An event's header, its length if that does not fit there, and a time extension. */
#define MOST_OVERHEAD		(4 * sizeof(u32))
/* A time that goes back by more than this is a step of the clock. Less is an error of rounding. */
#define SMALLEST_STEP		(100 * NSEC_PER_USEC)
/* How many events one step merges after the last record. */
#define EVENTS_IN_A_STEP	256

static_assert(POKETRACE_LONGEST_EVENT <= LONGEST_SHORT_EVENT);

/* As on stock, a reader that does not consume is told of no loss before its first event. */
static unsigned long gap_to_show(const struct poketrace_merge *merge)
{
	return merge->events || !ring_buffer_empty_cpu(merge->to, merge->cpu) ? merge->gap : 0;
}

/* Turns the page if it is full, or if the next event must start one. Else extends the time. */
static noinline bool find_room(struct poketrace_merge *merge, u64 time, size_t size)
{
	struct poketrace_page *page = &merge->page;

	/* Only the start of a page can have a gap before it, or a time that goes back. */
	if (merge->gap || time < page->time || page->next + size + MOST_OVERHEAD > page->end ||
	    (time - page->time) >> (DELTA_BITS + 32)) {
		poketrace_buffer_close_page(merge->to, merge->cpu, page);
		page->time = time;
		if (!poketrace_buffer_turn_page(merge->to, merge->cpu, gap_to_show(merge), page))
			return false;
		merge->gap = 0;
	} else {
		struct ring_buffer_event *extension = page->next;

		extension->type_len = RINGBUF_TYPE_TIME_EXTEND;
		extension->time_delta = time - page->time;
		extension->array[0] = (time - page->time) >> DELTA_BITS;
		page->next += 2 * sizeof(u32);
		page->time = time;
	}
	return true;
}

/* Returns the header of an event of up to @size bytes, or NULL if the buffer is full. */
static __always_inline struct ring_buffer_event *begin_event(struct poketrace_merge *merge,
							     u64 time,
							     size_t size)
{
	struct poketrace_page *page = &merge->page;
	struct ring_buffer_event *event;

	if (unlikely(page->time - time < SMALLEST_STEP))
		time = page->time;
	if (unlikely(((time - page->time) >> DELTA_BITS | merge->gap) ||
		     page->next + size + MOST_OVERHEAD > page->end) &&
	    !find_room(merge, time, size))
		return NULL;
	event = page->next;
	*event = (struct ring_buffer_event) { .time_delta = time - page->time };
	page->time = time;
	page->nr_events++;
	return event;
}

static __always_inline bool add_record(struct poketrace_merge *merge, bool is_return)
{
	const struct poketrace_decoder *record = &merge->desk->decoder;
	struct ring_buffer_event *event = begin_event(merge, record->time, POKETRACE_LONGEST_EVENT);
	size_t size;

	if (!event)
		return false;
	size = poketrace_make_event(event->array, record, is_return, merge->last_boot);
	event->type_len = size / sizeof(u32);
	merge->page.next = (void *)event->array + size;
	return true;
}

static void peek_event(struct poketrace_merge *merge)
{
	merge->event = NULL;
	if (merge->events)
		merge->event = ring_buffer_peek(merge->events, merge->cpu, &merge->event_time,
						NULL);
	else if (merge->iterator)
		merge->event = ring_buffer_iter_peek(merge->iterator, &merge->event_time);
}

static bool copy_event(struct poketrace_merge *merge)
{
	size_t size = ring_buffer_event_length(merge->event);
	struct ring_buffer_event *event;
	u32 *data;

	/* The instance's pages can be made larger than ours while a pipe is open. */
	if (size > ring_buffer_max_event_size(merge->to)) {
		merge->gap++;
		return true;
	}
	event = begin_event(merge, merge->event_time, size);
	if (!event)
		return false;
	data = event->array;
	if (size > LONGEST_SHORT_EVENT)
		*data++ = size + sizeof(u32);
	else
		event->type_len = size / sizeof(u32);
	memcpy(data, ring_buffer_event_data(merge->event), size);
	merge->page.next = (void *)data + size;
	return true;
}

static bool add_event(struct poketrace_merge *merge)
{
	unsigned long lost = 0;

	/* An iterator does not know how many it has missed, only that it has. */
	if (merge->events)
		ring_buffer_peek(merge->events, merge->cpu, NULL, &lost);
	else
		lost = ring_buffer_iter_dropped(merge->iterator);
	merge->gap += lost;
	if (!copy_event(merge)) {
		merge->gap -= lost;
		return false;
	}
	if (merge->events)
		ring_buffer_consume(merge->events, merge->cpu, NULL, NULL);
	else
		ring_buffer_iter_advance(merge->iterator);
	merge->nr_events -= !!merge->nr_events;
	peek_event(merge);
	return true;
}

/*
 * Times are compared by how far they lie after the last one written. So when the clock is stepped
 * back, what is left from before the step still comes first.
 */
static __always_inline bool event_comes_before(const struct poketrace_merge *merge, u64 time)
{
	u64 last = merge->page.time - SMALLEST_STEP;

	return merge->event && merge->event_time - last < time - last;
}

/* Copies the block that has the ring's tail to the desk. Returns false if there is none. */
static bool fetch_block(struct poketrace_merge *merge)
{
	struct poketrace_ring *ring = merge->ring;
	struct poketrace_block *block = &merge->desk->block;
	u64 first;

	if (!ring || ring->tail >= merge->end.records)
		return false;
	do {
		ring->tail_block = max(ring->tail_block,
				       poketrace_ring_oldest(ring, READ_ONCE(ring->head)));
		if (ring->tail_block > merge->end.head)
			break;
	} while (!poketrace_ring_read(ring, &merge->end, ring->tail_block, block));

	first = ring->tail_block > merge->end.head ? merge->end.records : block->first;
	if (first > ring->tail) {
		ring->lost += first - ring->tail;
		ring->untold += first - ring->tail;
		WRITE_ONCE(ring->tail, first);
	}
	return ring->tail < merge->end.records;
}

/* Returns false if the buffer is full. */
static bool merge_block(struct poketrace_merge *merge)
{
	struct poketrace_decoder *record = &merge->desk->decoder;
	struct poketrace_ring *ring = merge->ring;
	enum poketrace_decoded kind;

	poketrace_decoder_start(record, &merge->desk->block);
	while ((kind = poketrace_decode(record)) < POKETRACE_DECODED_END) {
		/* This passes over context switches too, since they leave the number as it is. */
		if (record->next_number <= ring->tail)
			continue;
		while (event_comes_before(merge, record->time)) {
			if (!add_event(merge))
				return false;
		}
		if (unlikely(ring->untold)) {
			merge->gap += ring->untold;
			ring->untold = 0;
		}
		if (!add_record(merge, kind == POKETRACE_DECODED_RETURN))
			return false;
		WRITE_ONCE(ring->tail, record->next_number);
	}
	WARN_ONCE(kind == POKETRACE_DECODED_DAMAGE,
		  "poketrace: a flight recorder's ring is damaged");
	if (ring->tail_block < merge->end.head || kind == POKETRACE_DECODED_DAMAGE)
		ring->tail_block++;
	return true;
}

static enum poketrace_progress merge_last_events(struct poketrace_merge *merge)
{
	for (int i = 0; i < EVENTS_IN_A_STEP; i++) {
		if (!merge->event || !merge->nr_events)
			return POKETRACE_MERGE_IS_DONE;
		if (!add_event(merge))
			return POKETRACE_MERGE_IS_FULL;
	}
	return POKETRACE_MERGE_GOES_ON;
}

/*
 * Merges one block, or a few events if no record is left. A step does not sleep, and leaves all of
 * its progress in the ring and the buffers, so another merge can go on from there.
 */
enum poketrace_progress poketrace_merge_step(struct poketrace_merge *merge)
{
	enum poketrace_progress progress;

	merge->page.time = 0;
	poketrace_buffer_open_page(merge->to, merge->cpu, &merge->page);
	peek_event(merge);
	if (fetch_block(merge))
		progress = merge_block(merge) ? POKETRACE_MERGE_GOES_ON : POKETRACE_MERGE_IS_FULL;
	else
		progress = merge_last_events(merge);
	poketrace_buffer_close_page(merge->to, merge->cpu, &merge->page);
	if (merge->ring) {
		merge->ring->untold += merge->gap;
		merge->gap = 0;
	}
	return progress;
}
