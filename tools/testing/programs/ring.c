// SPDX-License-Identifier: GPL-2.0
/* Reads KSYMBOL and TEXT_POKE records from a perf ring. */
#include <sys/mman.h>

#include "ring.h"

struct perf_event_attr listener_attr(void)
{
	return (struct perf_event_attr) {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.ksymbol = 1,
		.text_poke = 1,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct ring map_ring(int fd, size_t size)
{
	struct ring ring = { .fd = fd, .size = size };

	ring.page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring.page == MAP_FAILED)
		err(1, "mapping a ring");
	return ring;
}

void close_ring(struct ring *ring)
{
	munmap(ring->page, getpagesize() + ring->size);
	close(ring->fd);
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static enum owner owner_of(uint16_t type, const char *name)
{
	if (type == PERF_RECORD_KSYMBOL_TYPE_BPF)
		return starts_with(name, "bpf_prog_") ? OTHER_CODE : BPF_IMAGE;
	if (!strcmp(name, "bpf_classic_filter") || !strcmp(name, "bpf_cfi_preamble") ||
	    !strcmp(name, "its_thunks") || !strcmp(name, "ftrace_stubs"))
		return OTHER_CODE;
	if (starts_with(name, "kprobe_"))
		return FOREIGN;
	if (*name == '[')
		return MODULE_TEXT;
	return strcmp(name, "ftrace_trampoline") ? ONLY_FOR_PERF : TRAMPOLINE;
}

/* The record keeps pointing into @raw. */
static struct record parse(struct perf_event_header *raw)
{
	uint8_t *body = (uint8_t *)(raw + 1);
	struct record record = {
		.time = *(uint64_t *)((uint8_t *)raw + raw->size - sizeof(uint64_t)),
		.addr = *(uint64_t *)body,
		.is_symbol = raw->type == PERF_RECORD_KSYMBOL,
	};

	if (record.is_symbol) {
		record.len = *(uint32_t *)(body + 8);
		record.unregisters = *(uint16_t *)(body + 14) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
		record.owner = owner_of(*(uint16_t *)(body + 12), (char *)body + 16);
	} else {
		record.old_len = *(uint16_t *)(body + 8);
		record.new_len = *(uint16_t *)(body + 10);
		record.old_bytes = body + 12;
		record.new_bytes = record.old_bytes + record.old_len;
	}
	if (record.old_len == 1 && record.new_len == 1 && *record.old_bytes == *record.new_bytes)
		record.owner = ONLY_FOR_PERF;
	return record;
}

size_t drain_ring(struct ring *ring, struct records *records)
{
	/* Pairs with the kernel's barrier before it moves the head. */
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint8_t *data = (uint8_t *)ring->page + getpagesize();
	uint64_t tail = ring->page->data_tail;
	size_t before = records->nr;

	while (tail < head) {
		size_t at = tail % ring->size, size = ((struct perf_event_header *)(data + at))->size;
		size_t first = size < ring->size - at ? size : ring->size - at;
		struct perf_event_header *raw = grown(NULL, size);

		memcpy(raw, data + at, first);
		memcpy((uint8_t *)raw + first, data, size - first);
		tail += size;
		if (raw->type == PERF_RECORD_LOST)
			errx(1, "the ring overflowed");
		if (raw->type != PERF_RECORD_KSYMBOL && raw->type != PERF_RECORD_TEXT_POKE)
			continue;

		if (records->nr == records->room) {
			records->room = 2 * records->room + 64;
			records->at = grown(records->at, records->room * sizeof(*records->at));
		}
		records->at[records->nr] = parse(raw);
		records->at[records->nr].order = records->nr;
		records->nr += records->at[records->nr].owner != ONLY_FOR_PERF;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	return records->nr - before;
}
