// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of x86's stubs, which arch/x86/poketrace/stubs.c explains. Each site of vmlinux has
 * its place in one area, and a page of that is written when one of its sites first needs it.
 *
 * A stub never changes and is never freed, because a task can sleep in its function for any time,
 * and then returns into it.
 */
#include <linux/poketrace_recorder.h>
#include <linux/slab.h>
#include <asm/sections.h>

#include "journal.h"
#include "pool.h"
#include "stubs.h"

#define STUBS_IN_A_PAGE	(PAGE_SIZE / POKETRACE_STUB_BYTES)

unsigned long poketrace_stubs_start __read_mostly, poketrace_stubs_bytes __read_mostly;
unsigned long poketrace_stubs_entry __read_mostly = ULONG_MAX;

static struct poketrace_text *core_text;
/* One for each page. Its size is zero until the page is written. */
static struct poketrace_journal_entry *pages;

/* No site may call @entry so far. If there is no memory, the sites will call it directly. */
void poketrace_stubs_serve(unsigned long entry)
{
	unsigned long bytes;

	lockdep_assert_held(&ftrace_lock);
	if (pages || !poketrace_arch_wants_stubs())
		return;
	poketrace_for_each_text(core_text) {
		if (core_text->start == (unsigned long)_stext)
			break;
	}
	if (list_entry_is_head(core_text, &poketrace_texts, link))
		return;

	bytes = PAGE_ALIGN(core_text->nr_sites * POKETRACE_STUB_BYTES);
	pages = kvcalloc(bytes / PAGE_SIZE, sizeof(*pages), GFP_KERNEL | __GFP_NOWARN);
	poketrace_stubs_start = pages ? poketrace_alloc_traps(bytes) : 0;
	if (!poketrace_stubs_start) {
		kvfree(pages);
		pages = NULL;
		return;
	}
	/* Pairs with readers of kallsyms, which take no lock, and go on to read the pages. */
	smp_store_release(&poketrace_stubs_bytes, bytes);
	poketrace_stubs_entry = entry;
}

static void write_page(unsigned int page)
{
	const unsigned int first = page * STUBS_IN_A_PAGE;
	const unsigned int nr = min_t(unsigned int, STUBS_IN_A_PAGE, core_text->nr_sites - first);
	const unsigned long start = poketrace_stubs_start + page * PAGE_SIZE;
	static u8 code[PAGE_SIZE];

	for (unsigned int i = 0; i < nr; i++)
		poketrace_arch_generate_stub(code + i * POKETRACE_STUB_BYTES,
					     start + i * POKETRACE_STUB_BYTES,
					     poketrace_site_ip(core_text,
							       &core_text->sites[first + i]));
	WARN_ON_ONCE(poketrace_arch_write(start, code, nr * POKETRACE_STUB_BYTES));
	pages[page] = (struct poketrace_journal_entry) {
		start, POKETRACE_STUBS_SYMBOL, nr * POKETRACE_STUB_BYTES, POKETRACE_CODE_STUBS
	};
	poketrace_journal_birth(&pages[page]);
}

/* Returns the stub of @site, or the entry itself if the site is of a text that has no stubs. */
unsigned long poketrace_stub_of(struct poketrace_text *text, struct poketrace_site *site)
{
	const unsigned int index = site - text->sites;

	lockdep_assert_held(&ftrace_lock);
	if (text != core_text)
		return poketrace_stubs_entry;
	if (!pages[index / STUBS_IN_A_PAGE].size)
		write_page(index / STUBS_IN_A_PAGE);
	return poketrace_stubs_start + index * POKETRACE_STUB_BYTES;
}

/*
 * For kallsyms, by which perf finds the pages to copy. Returns the page at *@index. If there are
 * too few, it subtracts their number from *@index and returns zero.
 */
unsigned long poketrace_nth_stub_page(unsigned int *index)
{
	/* Pairs with the release in poketrace_stubs_serve(). */
	const unsigned int nr = smp_load_acquire(&poketrace_stubs_bytes) / PAGE_SIZE;

	if (*index < nr)
		return poketrace_stubs_start + *index * PAGE_SIZE;
	*index -= nr;
	return 0;
}
