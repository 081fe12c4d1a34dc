// SPDX-License-Identifier: GPL-2.0
/* Collects the writes of one phase of a batch of text pokes, to map each page once. */
#include <linux/memory.h>
#include <linux/mm.h>
#include <asm/poketrace.h>
#include <asm/text-patching.h>

#define MAX_WRITES	64

/*
 * The writes that are pending, under text_mutex. They are in ascending order, and lie within the
 * two pages that one temporary mapping can have.
 */
static struct poketrace_write writes[MAX_WRITES + 1];
static struct poketrace_write *end = writes;
/* Where those pages end, or NULL before the first write. */
static void *limit;

static_assert(sizeof(writes->bytes) >= TEXT_POKE_MAX_OPCODE_SIZE);

/* Most writes are one byte, a breakpoint or the opcode that replaces it, so avoid memcpy(). */
static __always_inline void copy(u8 *to, const u8 *from, size_t len)
{
	WRITE_ONCE(*to, *from);
	while (--len)
		WRITE_ONCE(to[len], from[len]);
}

void poketrace_flush_pokes(void)
{
	if (end == writes)
		return;
	end->len = 0;
	text_poke_gathered(writes, end[-1].addr + end[-1].len - writes[0].addr);
	end = writes;
	limit = NULL;
}

static noinline void gather_first(void *addr, const void *bytes, size_t len)
{
	poketrace_flush_pokes();
	limit = PTR_ALIGN_DOWN(addr, PAGE_SIZE) + 2 * PAGE_SIZE;
	poketrace_gather_poke(addr, bytes, len);
}

void poketrace_gather_poke(void *addr, const void *bytes, size_t len)
{
	struct poketrace_write *write = end;

	lockdep_assert_held(&text_mutex);
	if (addr + len > limit || write == writes + MAX_WRITES)
		return gather_first(addr, bytes, len);
	end++;
	write->addr = addr;
	write->len = len;
	copy(write->bytes, bytes, len);
}
