// SPDX-License-Identifier: GPL-2.0
/*
 * A trampoline's body is in vmalloc space: out of a site's reach, and unsafe in
 * real mode. So a site branches to a veneer, in the kernel's text or its module's:
 *
 *	[lbz	r11,poketrace_gate(r13); cmpwi r11,0; beq 1f]
 *	lbz	r11,ftrace_enabled(r13)
 *	<r12 = r11, in the place of MSR[DR]>
 *	mfmsr	r11
 *	and.	r12,r12,r11
 *	<r12 = body>
 *	mtctr	r12
 *	bnectr
 *	b	ftrace_caller	which tests the flag again, and works in real mode
 * [1:	b	poketrace_resume_function]
 *
 * A module never runs in real mode, and is out of reach of those two. Its veneers
 * test only the flag, and resume by themselves.
 */
#include <linux/hashtable.h>
#include <linux/memory.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/poketrace_arch.h>
#include <linux/slab.h>
#include <asm/text-patching.h>

#include "entry.h"
#include "insn.h"
#include "patch.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "poketrace."

static unsigned int max_veneers = KERNEL_VENEERS;
module_param_cb(max_veneers, &poketrace_limit_ops, &max_veneers, 0644);
MODULE_PARM_DESC(max_veneers, "Veneers in each pool, past which sites use the dispatcher");

struct veneer {
	struct hlist_node in_image;
	struct list_head in_pool;
	struct pool *pool;
	unsigned int slot;
};

/*
 * The slots for veneers in vmlinux, or in one module. Under ftrace_lock. gen_pool will not do:
 * poketrace_arch_has_room() has to know which slot comes next without taking it.
 */
struct pool {
	struct hlist_node by_module;
	struct module *mod;
	unsigned long start;
	unsigned int nr;
	struct list_head veneers;
	unsigned long used[];
};

static DEFINE_HASHTABLE(pools, 7);

static struct pool *find_pool(const struct module *mod)
{
	struct pool *pool;

	hash_for_each_possible(pools, pool, by_module, (unsigned long)mod) {
		if (pool->mod == mod)
			return pool;
	}
	return NULL;
}

static struct pool *create_pool(struct module *mod)
{
	unsigned long start = (unsigned long)poketrace_kernel_veneers;
	unsigned int nr = KERNEL_VENEERS;
	struct pool *pool;

#ifdef CONFIG_MODULES
	if (mod) {
		start = mod->arch.veneers;
		nr = mod->arch.nr_veneers;
	}
#endif
	pool = kzalloc(struct_size(pool, used, BITS_TO_LONGS(nr)), GFP_KERNEL | __GFP_NOWARN);
	if (!pool)
		return NULL;
	pool->mod = mod;
	pool->start = start;
	pool->nr = nr;
	INIT_LIST_HEAD(&pool->veneers);
	hash_add(pools, &pool->by_module, (unsigned long)mod);
	return pool;
}

static unsigned long address_of(const struct veneer *veneer)
{
	return veneer->pool->start + veneer->slot * VENEER_BYTES;
}

static unsigned int assemble(u32 *code, const struct veneer *veneer,
			     const struct poketrace_image *image)
{
	/* Adding this to the address of a word in @code gives the address at which it will run. */
	unsigned long shift = address_of(veneer) - (unsigned long)code;
	const unsigned long body = poketrace_image_entry(image);
	bool in_module = veneer->pool->mod;
	u32 *next = code, *if_shut = NULL;

	if (image->features & POKETRACE_GATED) {
		*next++ = PPC_RAW_LBZ(_R11, _R13, offsetof(struct paca_struct, poketrace_gate));
		*next++ = PPC_RAW_CMPWI(_R11, 0);
		if_shut = next++;
	}
	*next++ = PPC_RAW_LBZ(_R11, _R13, offsetof(struct paca_struct, ftrace_enabled));
	if (in_module) {
		*next++ = PPC_RAW_CMPWI(_R11, 0);
	} else {
		*next++ = PPC_RAW_SLWI(_R12, _R11, MSR_DR_LG);
		*next++ = RAW_MFMSR(_R11);
		*next++ = RAW_AND_DOT(_R12, _R12, _R11);
	}

	*next++ = PPC_RAW_LIS(_R12, PPC_HIGHEST(body));
	if (PPC_HIGHER(body))
		*next++ = PPC_RAW_ORI(_R12, _R12, PPC_HIGHER(body));
	*next++ = PPC_RAW_SLDI(_R12, _R12, 32);
	*next++ = PPC_RAW_ORIS(_R12, _R12, PPC_HI(body));
	*next++ = PPC_RAW_ORI(_R12, _R12, PPC_LO(body));
	*next++ = PPC_RAW_MTCTR(_R12);
	*next++ = RAW_BNECTR;
	if (!in_module) {
		*next = PPC_RAW_BRANCH(FTRACE_ADDR - ((unsigned long)next + shift));
		next++;
	}

	if (if_shut)
		*if_shut = RAW_BEQ((next - if_shut) * sizeof(u32));
	if (in_module) {
		*next++ = PPC_RAW_MFLR(_R12);
		*next++ = PPC_RAW_MTCTR(_R12);
		*next++ = PPC_RAW_MTLR(_R0);
		*next++ = PPC_RAW_BCTR();
	} else if (if_shut) {
		*next = PPC_RAW_BRANCH((unsigned long)poketrace_resume_function -
				       ((unsigned long)next + shift));
		next++;
	}
	return (next - code) * sizeof(u32);
}

static int write_veneer(const struct veneer *veneer, const struct poketrace_image *image)
{
	u32 old[VENEER_BYTES / sizeof(u32)], new[VENEER_BYTES / sizeof(u32)];
	unsigned int size = assemble(new, veneer, image);
	unsigned long addr = address_of(veneer);
	int err;

	/*
	 * code/module_text.c copies a module's text for perf under text_mutex. Without the lock,
	 * that copy could have the new bytes before perf gets their text-poke record.
	 */
	scoped_guard(mutex, &text_mutex) {
		memcpy(old, (void *)addr, size);
		err = poketrace_arch_write(addr, new, size);
		if (err)
			return err;
		perf_event_text_poke((void *)addr, old, size, new, size);
	}
	/*
	 * A CPU may have prefetched what this slot, or the trampoline's memory, held before. Have
	 * all CPUs discard that before a site branches here.
	 */
	poketrace_sync_before_next_patch();
	return 0;
}

/* Returns the first free slot within the limit, or -1. */
static int free_slot(const struct pool *pool)
{
	unsigned int limit = min(pool->nr, READ_ONCE(max_veneers));
	unsigned int slot = find_first_zero_bit(pool->used, limit);

	return slot < limit ? slot : -1;
}

/*
 * If there is no memory for the pool, this still returns true. create_veneer() then fails, and the
 * core treats that as a lack of memory, which it retries, and not as a limit.
 */
bool poketrace_arch_has_room(unsigned long ip, struct module *mod)
{
	struct pool *pool = find_pool(mod) ?: create_pool(mod);
	int slot = pool ? free_slot(pool) : -1;

	return !pool ||
	       (slot >= 0 && poketrace_arch_reaches(ip, pool->start + slot * VENEER_BYTES));
}

static unsigned long create_veneer(struct poketrace_image *image, struct module *mod)
{
	struct pool *pool = find_pool(mod) ?: create_pool(mod);
	struct veneer *veneer __free(kfree) = NULL;
	int slot = pool ? free_slot(pool) : -1;

	if (slot < 0)
		return 0;

	veneer = kzalloc_obj(*veneer, GFP_KERNEL | __GFP_NOWARN);
	if (!veneer)
		return 0;
	veneer->pool = pool;
	veneer->slot = slot;
	if (write_veneer(veneer, image))
		return 0;
	__set_bit(slot, pool->used);
	list_add(&veneer->in_pool, &pool->veneers);
	hlist_add_head(&veneer->in_image, &image->arch.veneers);
	return address_of(no_free_ptr(veneer));
}

unsigned long poketrace_arch_entry(struct poketrace_image *image, struct module *mod)
{
	struct veneer *veneer;

	hlist_for_each_entry(veneer, &image->arch.veneers, in_image) {
		if (veneer->pool->mod == mod)
			return address_of(veneer);
	}
	return create_veneer(image, mod);
}

static void free_veneer(struct veneer *veneer)
{
	__clear_bit(veneer->slot, veneer->pool->used);
	list_del(&veneer->in_pool);
	hlist_del(&veneer->in_image);
	kfree(veneer);
}

/* The grace periods that waited for tasks to leave the trampoline have covered its veneers too. */
void poketrace_arch_release_image(struct poketrace_image *image)
{
	struct hlist_node *next;
	struct veneer *veneer;

	hlist_for_each_entry_safe(veneer, next, &image->arch.veneers, in_image)
		free_veneer(veneer);
}

void poketrace_arch_release_module(struct module *mod)
{
	struct pool *pool = find_pool(mod);
	struct veneer *veneer, *next;

	if (!pool)
		return;
	list_for_each_entry_safe(veneer, next, &pool->veneers, in_pool)
		free_veneer(veneer);
	hash_del(&pool->by_module);
	kfree(pool);
}
