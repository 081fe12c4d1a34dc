// SPDX-License-Identifier: GPL-2.0
/*
 * Packs trampolines into pages of executable memory. gen_pool will not do: it cannot
 * give a page back once that is empty.
 */
#include <linux/bitmap.h>
#include <linux/execmem.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/poketrace_arch.h>
#include <linux/set_memory.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../sync/lock.h"
#include "pool.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "poketrace."

#define GRAIN		64
#define GRAINS_PER_PAGE	(PAGE_SIZE / GRAIN)
#define MAX_GRAINS	(POKETRACE_MAX_IMAGE / GRAIN)
/* Trampolines are freed in bursts, so wait this long for the rest before using the room. */
#define ROOM_DELAY	(HZ / 10)

static_assert(POKETRACE_MAX_IMAGE <= PAGE_SIZE);

static unsigned int max_text_kb = 16 * 1024;
module_param_cb(max_text_kb, &poketrace_limit_ops, &max_text_kb, 0644);
MODULE_PARM_DESC(max_text_kb, "KiB of trampolines, past which sites use the dispatcher");

struct pool_page {
	struct hlist_node by_room;
	struct hlist_node by_start;
	unsigned long start;
	DECLARE_BITMAP(used, GRAINS_PER_PAGE);
};

/*
 * by_room[n] lists the pages that may have n free grains in a row, and do not have more. A page
 * that fails a request moves to a lower list, so that no search tries it in vain again. It goes
 * back to the highest list whenever something in it is freed.
 */
static struct hlist_head by_room[MAX_GRAINS + 1];
static DEFINE_HASHTABLE(by_start, 8);
static struct pool_page *first_page;
static unsigned long nr_pages;
static unsigned long used_grains;
static struct delayed_work *waits_for_room;

/* Returns whole pages of executable memory that are read-only and full of traps, or zero. */
unsigned long poketrace_alloc_traps(size_t bytes)
{
	void *code = execmem_alloc(EXECMEM_FTRACE, bytes);

	if (!code || execmem_is_rox(EXECMEM_FTRACE))
		return (unsigned long)code;
	poketrace_arch_fill_traps(code, bytes);
	if (!set_memory_rox((unsigned long)code, bytes / PAGE_SIZE))
		return (unsigned long)code;
	execmem_free(code);
	return 0;
}

static void set_room(struct pool_page *page, unsigned int grains)
{
	hlist_del_init(&page->by_room);
	hlist_add_head(&page->by_room, &by_room[grains]);
}

static struct pool_page *add_page(void)
{
	struct pool_page *page __free(kfree) = kzalloc_obj(*page, GFP_KERNEL | __GFP_NOWARN);

	if (!page)
		return NULL;
	page->start = poketrace_alloc_traps(PAGE_SIZE);
	if (!page->start)
		return NULL;
	hash_add(by_start, &page->by_start, page->start);
	set_room(page, MAX_GRAINS);
	nr_pages++;
	return no_free_ptr(page);
}

/* The pool always keeps this page, so that attaching to one function need not allocate one. */
void __init poketrace_pool_start(void)
{
	first_page = add_page();
}

/* Returns zero if there was no memory for it. This needs no lock. */
unsigned long poketrace_pool_first_page(void)
{
	return first_page ? first_page->start : 0;
}

static unsigned long take_from(struct pool_page *page, unsigned int grains)
{
	unsigned long first = bitmap_find_next_zero_area(page->used, GRAINS_PER_PAGE, 0, grains, 0);

	if (first >= GRAINS_PER_PAGE)
		return 0;
	bitmap_set(page->used, first, grains);
	used_grains += grains;
	return page->start + first * GRAIN;
}

bool poketrace_pool_has_room(unsigned int size)
{
	return used_grains * GRAIN + ALIGN(size, GRAIN) <= (u64)READ_ONCE(max_text_kb) * SZ_1K;
}

/*
 * Returns the address, or zero if there is no memory. The caller has checked the limit, with
 * poketrace_pool_has_room().
 */
unsigned long poketrace_pool_alloc(unsigned int size)
{
	unsigned int grains = DIV_ROUND_UP(size, GRAIN);
	struct hlist_node *next;
	struct pool_page *page;

	lockdep_assert_held(&ftrace_lock);
	for (unsigned int room = MAX_GRAINS; room >= grains; room--) {
		hlist_for_each_entry_safe(page, next, &by_room[room], by_room) {
			unsigned long addr = take_from(page, grains);

			if (addr)
				return addr;
			set_room(page, grains - 1);
		}
	}
	page = add_page();
	return page ? take_from(page, grains) : 0;
}

void poketrace_pool_free(unsigned long addr, unsigned int size)
{
	unsigned int grains = DIV_ROUND_UP(size, GRAIN);
	static u32 traps[POKETRACE_MAX_IMAGE / sizeof(u32)];
	struct pool_page *page;

	lockdep_assert_held(&ftrace_lock);
	hash_for_each_possible(by_start, page, by_start, addr & PAGE_MASK) {
		if (page->start != (addr & PAGE_MASK))
			continue;

		bitmap_clear(page->used, offset_in_page(addr) / GRAIN, grains);
		used_grains -= grains;
		if (page != first_page && bitmap_empty(page->used, GRAINS_PER_PAGE)) {
			hlist_del(&page->by_room);
			hash_del(&page->by_start);
			nr_pages--;
			execmem_free((void *)page->start);
			kfree(page);
		} else {
			poketrace_arch_fill_traps(traps, size);
			poketrace_arch_write(addr, traps, size);
			set_room(page, MAX_GRAINS);
		}
		return;
	}
}

unsigned long poketrace_pool_bytes(void)
{
	return nr_pages * PAGE_SIZE;
}

/* Has @work queued when a trampoline is next freed or a limit changes. NULL cancels that. */
void poketrace_queue_when_room(struct delayed_work *work)
{
	lockdep_assert_held(&ftrace_lock);
	waits_for_room = work;
}

void poketrace_room_appeared(void)
{
	lockdep_assert_held(&ftrace_lock);
	if (waits_for_room)
		mod_delayed_work(system_dfl_wq, waits_for_room, ROOM_DELAY);
	waits_for_room = NULL;
}

static int set_limit(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err && poketrace_started) {
		guard(mutex)(&ftrace_lock);
		poketrace_room_appeared();
	}
	return err;
}

const struct kernel_param_ops poketrace_limit_ops = { .set = set_limit, .get = param_get_uint };
