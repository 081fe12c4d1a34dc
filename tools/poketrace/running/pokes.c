// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/bytes.h"
#include "pokes.h"

#define RING_BYTES	(256 << 10)
#define MOST_KEPT	(1 << 18)
/* A record ends with the PID, the TID and the time. */
#define TRAILER_BYTES	16

static void keep(struct pokes *pokes, const struct perf_event_header *header)
{
	const uint8_t *body = (uint8_t *)(header + 1), *end = (uint8_t *)header + header->size;
	StoredPoke poke = STORED_POKE__INIT;

	poke.pid = get32(end - TRAILER_BYTES + 4);
	poke.time = get64(end - TRAILER_BYTES + 8);
	if (header->type == PERF_RECORD_TEXT_POKE) {
		poke.address = get64(body);
		poke.old_bytes = get16(body + 8);
		poke.new_bytes = get16(body + 10);
	} else if (header->type == PERF_RECORD_LOST) {
		poke.address = get64(body + 8);
	} else {
		return;
	}
	if (pokes->kept->len == 2 * MOST_KEPT) {
		pokes->dropped_until = g_array_index(pokes->kept, StoredPoke, MOST_KEPT - 1).time;
		pokes->nr_dropped += MOST_KEPT;
		g_array_remove_range(pokes->kept, 0, MOST_KEPT);
	}
	g_array_append_val(pokes->kept, poke);
}

/* Returns how many bytes the ring had. */
static size_t empty_ring(struct pokes *pokes, struct perf_event_mmap_page *page)
{
	/* The kernel writes a record before it moves the head, and reuses it after the tail. */
	const size_t size = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) - page->data_tail;
	const size_t start = page->data_tail % RING_BYTES, first = MIN(size, RING_BYTES - start);
	const uint8_t *data = (uint8_t *)page + page->data_offset;
	static uint8_t copy[RING_BYTES] __aligned(8);
	const struct perf_event_header *header;

	memcpy(copy, data + start, first);
	memcpy(copy + first, data, size - first);
	__atomic_store_n(&page->data_tail, page->data_tail + size, __ATOMIC_RELEASE);
	for (size_t at = 0; at < size; at += header->size) {
		header = (void *)(copy + at);
		keep(pokes, header);
	}
	return size;
}

static size_t empty_rings(struct pokes *pokes)
{
	size_t most = 0;

	for (size_t i = 0; i < pokes->rings->len; i++) {
		size_t size =
			empty_ring(pokes, g_array_index(pokes->rings, struct poke_ring, i).page);

		most = MAX(most, size);
	}
	return most;
}

void collect_pokes(struct pokes *pokes)
{
	empty_rings(pokes);
}

static int open_poke_ring(struct pokes *pokes, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
		.text_poke = 1,
		.sample_id_all = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 4,
	};
	struct poke_ring ring = {
		syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)
	};

	if (ring.fd < 0)
		return errno;
	ring.page = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			 ring.fd, 0);
	if (ring.page == MAP_FAILED)
		return errno;
	g_array_append_val(pokes->rings, ring);
	return 0;
}

int open_pokes(struct pokes *pokes, unsigned int nr_cpus)
{
	int error = 0;

	*pokes = (struct pokes) {
		g_array_new(false, false, sizeof(struct poke_ring)),
		g_array_new(false, false, sizeof(StoredPoke)),
	};
	/* An offline CPU gives ENODEV. */
	for (unsigned int cpu = 0; cpu < nr_cpus && (!error || error == ENODEV); cpu++)
		error = open_poke_ring(pokes, cpu);
	/* The kernel first tells of the code that exists, as fast as we read. That is no news. */
	while (empty_rings(pokes) > RING_BYTES / 4)
		g_usleep(20000);
	g_array_set_size(pokes->kept, 0);
	return error == ENODEV ? 0 : error;
}

static int by_time(const void *a, const void *b)
{
	const StoredPoke *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

void add_pokes(struct pokes *pokes, StoredSnapshot *snapshot)
{
	size_t nr = 0;

	empty_rings(pokes);
	g_array_sort(pokes->kept, by_time);
	for (; nr < pokes->kept->len; nr++) {
		const StoredPoke *poke = &g_array_index(pokes->kept, StoredPoke, nr);

		if (poke->time > snapshot->until)
			break;
		if (poke->time < snapshot->since)
			continue;
		if (poke->old_bytes || poke->new_bytes)
			*add_message(snapshot, pokes, stored_poke__init) = *poke;
		else
			snapshot->lost_pokes += poke->address;
	}
	g_array_remove_range(pokes->kept, 0, nr);
	if (pokes->dropped_until >= snapshot->since)
		snapshot->lost_pokes += pokes->nr_dropped;
	pokes->nr_dropped = 0;
}

void close_pokes(struct pokes *pokes)
{
	for (size_t i = 0; i < pokes->rings->len; i++) {
		const struct poke_ring *ring = &g_array_index(pokes->rings, struct poke_ring, i);

		munmap(ring->page, getpagesize() + RING_BYTES);
		close(ring->fd);
	}
}
