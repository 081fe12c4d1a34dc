/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_RING_H
#define _POKETRACE_TEST_RING_H

#include "util.h"

/*
 * Whose code it is. No record with is_symbol names VMLINUX. drain_ring() leaves out what is
 * ONLY_FOR_PERF: the names of a module's functions, and the records that shape perf's maps.
 */
enum owner { TRAMPOLINE, BPF_IMAGE, MODULE_TEXT, OTHER_CODE, FOREIGN, VMLINUX, ONLY_FOR_PERF };

/* A KSYMBOL or a TEXT_POKE record. */
struct record {
	uint64_t time;
	size_t order;
	uint64_t addr;
	bool is_symbol;
	/* KSYMBOL */
	enum owner owner;
	bool unregisters;
	uint32_t len;
	/* TEXT_POKE */
	uint16_t old_len;
	uint16_t new_len;
	uint8_t *old_bytes;
	uint8_t *new_bytes;
};

struct records {
	struct record *at;
	size_t nr;
	size_t room;
};

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t size;
};

/* A disabled dummy event that asks for both kinds of record. */
struct perf_event_attr listener_attr(void);
struct ring map_ring(int fd, size_t size);
void close_ring(struct ring *ring);

/* Returns how many records it added. Exits if any was lost. */
size_t drain_ring(struct ring *ring, struct records *records);

#endif /* _POKETRACE_TEST_RING_H */
