// SPDX-License-Identifier: GPL-2.0
/* Writing instructions. */
#include <linux/memory.h>
#include <linux/perf_event.h>
#include <linux/poketrace_arch.h>
#include <linux/smp.h>
#include <linux/unaligned.h>
#include <asm/cacheflush.h>
#include <asm/code-patching.h>
#include <asm/synch.h>

#include "entry.h"

/* Only its address matters: it tells patch_instructions() to call us back. */
u32 poketrace_batch[1];

/* Ascending pokes within one page. Under text_mutex. */
static const struct poketrace_poke *run;
static unsigned int run_length;

static void discard_prefetch(void *unused)
{
	isync();
}

/*
 * Afterwards no CPU runs an instruction that it fetched before. The IPI alone would not
 * do: a CPU that had interrupts masked replays it as a plain call.
 */
void poketrace_sync_context(void)
{
	on_each_cpu(discard_prefetch, NULL, true);
}

static void store(u32 *to, const struct poketrace_poke *poke)
{
	WRITE_ONCE(*to, get_unaligned((const u32 *)poke->insn));
	flush_icache_range((unsigned long)to, (unsigned long)(to + 1));
}

void poketrace_arch_patch_early(const struct poketrace_poke *poke)
{
	store((u32 *)poke->ip, poke);
}

/* @alias maps the first poke's address. */
int poketrace_write_batch(u32 *alias)
{
	for (unsigned int i = 0; i < run_length; i++)
		store((void *)alias + (run[i].ip - run[0].ip), &run[i]);
	return 0;
}

static void patch_run(const struct poketrace_poke *pokes, unsigned int nr)
{
	size_t span = pokes[nr - 1].ip - pokes[0].ip + MCOUNT_INSN_SIZE;

	for (unsigned int i = 0; i < nr; i++) {
		const void *addr = (const void *)pokes[i].ip;

		perf_event_text_poke(addr, addr, MCOUNT_INSN_SIZE, pokes[i].insn, MCOUNT_INSN_SIZE);
	}
	run = pokes;
	run_length = nr;
	/* The page tables for patching were made at boot, so this has nothing to run out of. */
	WARN_ON_ONCE(patch_instructions((u32 *)pokes[0].ip, poketrace_batch, span, false));
}

static bool continues_run(const struct poketrace_poke *poke)
{
	return poke->ip > poke[-1].ip && (poke->ip & PAGE_MASK) == (poke[-1].ip & PAGE_MASK);
}

void poketrace_arch_patch(const struct poketrace_poke *pokes, unsigned int nr)
{
	unsigned int first = 0;

	guard(mutex)(&text_mutex);
	for (unsigned int i = 1; i <= nr; i++) {
		if (i == nr || !continues_run(&pokes[i])) {
			patch_run(&pokes[first], i - first);
			first = i;
		}
	}
	poketrace_sync_context();
}

/* A breakpoint takes the whole word. */
bool poketrace_arch_patch_covered(const struct poketrace_poke *expected,
				  const struct poketrace_poke *poke)
{
	return false;
}

void poketrace_arch_fill_traps(void *buf, size_t size)
{
	memset32(buf, PPC_RAW_TRAP(), size / sizeof(u32));
}

/* Other CPUs are synchronised once the veneer that leads here is written. */
int poketrace_arch_write(unsigned long addr, const void *buf, size_t size)
{
	return patch_instructions((u32 *)addr, (u32 *)buf, size, false);
}
