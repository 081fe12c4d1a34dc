// SPDX-License-Identifier: GPL-2.0
/* Collects the writes of one phase of a batch of text pokes, to map each page once. */
#include <linux/memory.h>
#include <linux/mm.h>
#include <asm/poketrace.h>
#include <asm/text-patching.h>

/* In ascending order, and within the two pages that one mapping can have. Under text_mutex. */
static struct write {
	u8 *addr;
	u8 len;
	u8 bytes[TEXT_POKE_MAX_OPCODE_SIZE];
} writes[64];
static struct write *end = writes;
/* Where those pages end, or NULL before the first write. */
static void *limit;

/* Most writes are a breakpoint, or the opcode that replaces it. */
static __always_inline void copy(u8 *to, const u8 *from, size_t len)
{
	WRITE_ONCE(*to, *from);
	while (--len)
		WRITE_ONCE(to[len], from[len]);
}

/* @alias maps the first write's address. */
static void write_all(void *alias, const void *unused, size_t span)
{
	long shift = (u8 *)alias - writes[0].addr;

	for (const struct write *write = writes, *last = end - 1; write <= last; write++)
		copy(write->addr + shift, write->bytes, write->len);
}

void poketrace_flush_pokes(void)
{
	if (end == writes)
		return;
	text_poke_with(write_all, writes[0].addr, NULL,
		       end[-1].addr + end[-1].len - writes[0].addr);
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
	struct write *write = end;

	lockdep_assert_held(&text_mutex);
	if (addr + len > limit || write == writes + ARRAY_SIZE(writes))
		return gather_first(addr, bytes, len);
	end++;
	write->addr = addr;
	write->len = len;
	copy(write->bytes, bytes, len);
}
