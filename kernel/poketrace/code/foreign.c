// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the journal's entries for code that others make: BPF, the module loader and x86's
 * mitigations. They know their code only by its address, so that finds the entry.
 */
#include <linux/hashtable.h>
#include <linux/poketrace.h>
#include <linux/slab.h>

#include "foreign.h"

struct foreign {
	struct hlist_node node;
	struct poketrace_journal_entry journal;
};

/*
 * The lock covers only the table. An entry can be used after the lock is dropped, because no owner
 * changes its code while it frees that code.
 */
static DEFINE_SPINLOCK(table_lock);
static DEFINE_HASHTABLE(table, 10);

struct poketrace_journal_entry *poketrace_foreign_at(unsigned long start)
{
	struct foreign *foreign;

	spin_lock(&table_lock);
	hash_for_each_possible(table, foreign, node, start) {
		if (foreign->journal.start == start)
			break;
	}
	spin_unlock(&table_lock);
	return foreign ? &foreign->journal : NULL;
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
	scoped_guard(spinlock, &table_lock)
		hash_add(table, &foreign->node, start);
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
	scoped_guard(spinlock, &table_lock)
		hash_del(&foreign->node);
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
