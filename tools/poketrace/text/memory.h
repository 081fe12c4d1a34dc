/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel memory, of which any byte may be unknown. */
#ifndef _POKETRACE_TOOL_MEMORY_H
#define _POKETRACE_TOOL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory;

struct memory *memory_new(void);
void memory_free(struct memory *memory);

void memory_write(struct memory *memory, uint64_t addr, const uint8_t *bytes, size_t len);
void memory_forget(struct memory *memory, uint64_t addr, size_t len);

/* Copies up to the first unknown byte, and returns how far it got. @bytes may be NULL. */
size_t memory_read(const struct memory *memory, uint64_t addr, uint8_t *bytes, size_t len);
/* How many of @len bytes come before the first that is known. */
size_t memory_gap(const struct memory *memory, uint64_t addr, size_t len);

enum match { MATCH_EQUAL, MATCH_NOT_KNOWN, MATCH_DIFFERS };

/* MATCH_NOT_KNOWN means that some bytes are unknown, and none of the others differs. */
enum match memory_compare(const struct memory *memory, uint64_t addr, const uint8_t *bytes,
			  size_t len);

#endif /* _POKETRACE_TOOL_MEMORY_H */
