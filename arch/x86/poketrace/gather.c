// SPDX-License-Identifier: GPL-2.0
/* Collects the writes of one phase of a batch of text pokes, to map each page once. */
#include <linux/memory.h>
#include <linux/mm.h>
#include <asm/poketrace.h>
#include <asm/text-patching.h>

/* In ascending order, all starting in one page. Under text_mutex. */
static struct write {
	u8 *addr;
	u8 len;
	u8 bytes[TEXT_POKE_MAX_OPCODE_SIZE];
} writes[64];
static unsigned int nr_writes;

/* @alias maps the first write's address. */
static void write_all(void *alias, const void *unused, size_t span)
{
	for (const struct write *write = writes; write < writes + nr_writes; write++) {
		u8 *to = alias + (write->addr - writes[0].addr);

		for (unsigned int i = 0; i < write->len; i++)
			WRITE_ONCE(to[i], write->bytes[i]);
	}
}

void poketrace_flush_pokes(void)
{
	const struct write *last;

	if (!nr_writes)
		return;
	last = &writes[nr_writes - 1];
	text_poke_with(write_all, writes[0].addr, NULL, last->addr + last->len - writes[0].addr);
	nr_writes = 0;
}

void poketrace_gather_poke(void *addr, const void *bytes, size_t len)
{
	struct write *write;

	lockdep_assert_held(&text_mutex);
	if (nr_writes == ARRAY_SIZE(writes) ||
	    (nr_writes && PTR_ALIGN_DOWN(writes[0].addr, PAGE_SIZE) !=
			  PTR_ALIGN_DOWN(addr, PAGE_SIZE)))
		poketrace_flush_pokes();

	write = &writes[nr_writes++];
	write->addr = addr;
	write->len = len;
	for (unsigned int i = 0; i < len; i++)
		write->bytes[i] = ((const u8 *)bytes)[i];
}
