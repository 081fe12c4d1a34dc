// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the journal's entries for code that others make: BPF, the module loader and x86's
 * mitigations. They know their code only by its address, so that finds the entry.
 */
#include <linux/poketrace.h>
#include <linux/rbtree.h>
#include <linux/slab.h>

#include "foreign.h"

struct foreign {
	struct rb_node node;
	struct poketrace_journal_entry journal;
};

/*
 * The lock covers only the table. An entry can be used after the lock is dropped, because no owner
 * changes its code while it frees that code. It is raw because powerpc patches code, and so looks
 * here, with interrupts off too.
 */
static DEFINE_RAW_SPINLOCK(table_lock);
static struct rb_root table;

static struct poketrace_journal_entry *entry_of(const struct rb_node *node)
{
	return &rb_entry(node, struct foreign, node)->journal;
}

static bool starts_before(struct rb_node *a, const struct rb_node *b)
{
	return entry_of(a)->start < entry_of(b)->start;
}

static int compare_with_start(const void *addr, const struct rb_node *node)
{
	unsigned long start = entry_of(node)->start;

	return (unsigned long)addr < start ? -1 : (unsigned long)addr > start;
}

static int compare_with_range(const void *addr, const struct rb_node *node)
{
	const struct poketrace_journal_entry *entry = entry_of(node);

	if ((unsigned long)addr - entry->start < entry->size)
		return 0;
	return compare_with_start(addr, node);
}

struct poketrace_journal_entry *poketrace_foreign_at(unsigned long start)
{
	struct rb_node *node;

	scoped_guard(raw_spinlock_irqsave, &table_lock)
		node = rb_find((const void *)start, &table, compare_with_start);
	return node ? entry_of(node) : NULL;
}

bool poketrace_foreign_holds(enum poketrace_code code, const void *addr)
{
	bool holds;

	scoped_guard(raw_spinlock_irqsave, &table_lock) {
		const struct rb_node *node = rb_find(addr, &table, compare_with_range);

		holds = node && entry_of(node)->code == code;
	}
	return holds;
}

struct poketrace_journal_entry *poketrace_foreign_add(enum poketrace_code code, unsigned long start,
						      unsigned int size, const char *name)
{
	/*
	 * The callers are past the point where they can fail, and without an entry perf would never
	 * be told of this code.
	 */
	struct foreign *foreign = kzalloc_obj(*foreign, GFP_KERNEL | __GFP_NOFAIL);

	foreign->journal = (struct poketrace_journal_entry) { start, name, size, code };
	scoped_guard(raw_spinlock_irqsave, &table_lock)
		rb_add(&foreign->node, &table, starts_before);
	poketrace_journal_birth(&foreign->journal);
	return &foreign->journal;
}

/* Owners also call this for code that they failed to finish, which has no entry. */
void poketrace_foreign_remove(unsigned long start)
{
	struct poketrace_journal_entry *entry = poketrace_foreign_at(start);
	struct foreign *foreign = container_of(entry, struct foreign, journal);

	if (!entry)
		return;
	poketrace_journal_death(entry);
	scoped_guard(raw_spinlock_irqsave, &table_lock)
		rb_erase(&foreign->node, &table);
	kfree(foreign);
}

#ifdef CONFIG_MITIGATION_ITS
void poketrace_thunk_page_comes(const void *page)
{
	poketrace_foreign_add(POKETRACE_CODE_THUNKS, (unsigned long)page, PAGE_SIZE, "its_thunks");
}

void poketrace_thunk_page_goes(const void *page)
{
	poketrace_foreign_remove((unsigned long)page);
}
#endif
