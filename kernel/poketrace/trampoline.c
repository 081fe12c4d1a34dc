// SPDX-License-Identifier: GPL-2.0
/* A trampoline's life: created, its calls rewritten, retired, freed. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "counts.h"
#include "pool.h"
#include "trampoline.h"

LIST_HEAD(poketrace_trampolines);
unsigned int poketrace_pending_frees;

static struct latch_tree_root by_address;
static bool started __ro_after_init;

static __always_inline struct poketrace_image *image_of(struct latch_tree_node *node)
{
	return &container_of(node, struct poketrace_trampoline, by_address)->image;
}

static __always_inline bool starts_before(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return image_of(a)->start < image_of(b)->start;
}

static __always_inline int compare_address(void *key, struct latch_tree_node *node)
{
	const struct poketrace_image *image = image_of(node);
	unsigned long addr = (unsigned long)key;

	return addr < image->start ? -1 : addr >= image->start + image->size;
}

static const struct latch_tree_ops by_address_ops = {
	.less = starts_before,
	.comp = compare_address,
};

/* The result is good for as long as preemption stays off. */
struct poketrace_image *poketrace_image_at(unsigned long addr)
{
	struct latch_tree_node *node = latch_tree_find((void *)addr, &by_address, &by_address_ops);

	return node ? image_of(node) : NULL;
}
NOKPROBE_SYMBOL(poketrace_image_at);

/* Code generated before the CPU's mitigations are chosen would lack them. */
void __init poketrace_trampolines_start(void)
{
	poketrace_pool_start();
	started = true;
}

bool poketrace_can_generate(void)
{
	return started;
}

static bool describe(struct poketrace_image *image, struct poketrace_client **members)
{
	unsigned long flags = 0;
	bool gated = true;

	for (unsigned int i = 0; i < image->nr_calls; i++) {
		image->calls[i].callee = &members[i]->callee;
		image->calls[i].image = image;
		flags |= members[i]->flags;
		gated &= members[i]->gated;
	}
	image->features = (flags & FTRACE_OPS_FL_SAVE_REGS ? POKETRACE_SAVES_REGS : 0) |
			  (flags & FTRACE_OPS_FL_IPMODIFY ? POKETRACE_REDIRECTS : 0) |
			  (flags & FTRACE_OPS_FL_DIRECT ? POKETRACE_HAS_DIRECT : 0) |
			  (gated ? POKETRACE_GATED : 0);

	/* Nobody waits for a static ops. */
	if (!(flags & FTRACE_OPS_FL_DYNAMIC))
		return true;
	image->counts = alloc_percpu_gfp(struct poketrace_counts, GFP_KERNEL | __GFP_NOWARN);
	return image->counts;
}

static bool place(struct poketrace_image *image)
{
	static u64 code[POKETRACE_MAX_IMAGE / sizeof(u64)];

	image->size = poketrace_arch_generate(image, code);
	image->start = poketrace_pool_alloc(image->size);
	if (!image->start)
		return false;
	poketrace_arch_generate(image, code);
	if (!poketrace_arch_write(image->start, code, image->size))
		return true;
	poketrace_pool_free(image->start, image->size);
	return false;
}

/* Lets the tracer mark its own trampoline in the stack traces that it stores. */
static void show_to_ops(const struct poketrace_image *image, bool visible)
{
	const struct poketrace_callee *callee = image->calls[0].callee;

	if (image->nr_calls > 1 || callee->state == POKETRACE_CALL_CLOSED)
		return;
	callee->ops->trampoline = visible ? image->start : 0;
	callee->ops->trampoline_size = visible ? image->size : 0;
}

/* Returns NULL if memory of some kind is short. */
struct poketrace_trampoline *poketrace_trampoline_create(struct poketrace_client **members,
							 unsigned int nr)
{
	struct poketrace_trampoline *trampoline;

	lockdep_assert_held(&ftrace_lock);
	if (!started)
		return NULL;
	trampoline = kzalloc(struct_size(trampoline, calls, nr), GFP_KERNEL | __GFP_NOWARN);
	if (!trampoline)
		return NULL;

	trampoline->image.calls = trampoline->calls;
	trampoline->image.nr_calls = nr;
	if (!describe(&trampoline->image, members) || !place(&trampoline->image)) {
		free_percpu(trampoline->image.counts);
		kfree(trampoline);
		return NULL;
	}

	for (unsigned int i = 0; i < nr; i++) {
		list_add(&trampoline->calls[i].link, &members[i]->calls);
		members[i]->refs++;
	}
	latch_tree_insert(&trampoline->by_address, &by_address, &by_address_ops);
	list_add_tail_rcu(&trampoline->link, &poketrace_trampolines);
	show_to_ops(&trampoline->image, true);
	poketrace_journal_birth(&trampoline->journal, &trampoline->image);
	return trampoline;
}

/* After a change of state. Retired trampolines too: a preempted task may be in one. */
void poketrace_rewrite_calls(struct poketrace_client *client)
{
	struct poketrace_call *call;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry(call, &client->calls, link) {
		struct poketrace_poke poke = { .ip = call->image->start + call->offset };

		poketrace_arch_encode_call(&poke, call);
		poketrace_journal_patch(&poke);
	}
}

static void release_descriptor(struct poketrace_grave *grave)
{
	kfree(container_of(grave, struct poketrace_trampoline, grave));
}

static void free_code(struct poketrace_trampoline *trampoline)
{
	struct poketrace_image *image = &trampoline->image;

	poketrace_arch_release_image(image);
	poketrace_journal_death(&trampoline->journal);
	latch_tree_erase(&trampoline->by_address, &by_address, &by_address_ops);
	poketrace_pool_free(image->start, image->size);
	free_percpu(image->counts);
	for (unsigned int i = 0; i < image->nr_calls; i++) {
		list_del(&image->calls[i].link);
		poketrace_client_put(poketrace_call_client(&image->calls[i]));
	}
	poketrace_pending_frees--;
	/* An address lookup may be passing through the node just erased. */
	poketrace_bury(&trampoline->grave, release_descriptor);
}

/*
 * The grace periods flush tasks that were preempted in the trampoline, but not
 * one that sleeps in a callback. So they must begin with nobody counted in, and
 * end with nobody having entered since.
 */
static bool stayed_idle(struct poketrace_trampoline *trampoline)
{
	struct poketrace_counts __percpu *counts = trampoline->image.counts;
	unsigned long entries = counts ? poketrace_sum_entries(counts) : 0;
	bool stayed = trampoline->was_idle && entries == trampoline->entries;

	trampoline->was_idle = !counts || entries == poketrace_sum_exits(counts);
	trampoline->entries = entries;
	return stayed;
}

static void free_when_idle(struct poketrace_grave *grave)
{
	struct poketrace_trampoline *trampoline;

	trampoline = container_of(grave, struct poketrace_trampoline, grave);
	if (stayed_idle(trampoline))
		free_code(trampoline);
	else
		poketrace_bury(grave, free_when_idle);
}

/*
 * No site calls it any more. It leaves /proc/kallsyms now, not when it is freed:
 * perf record --kcore fails if that file changes while it is being copied.
 */
void poketrace_trampoline_retire(struct poketrace_trampoline *trampoline)
{
	lockdep_assert_held(&ftrace_lock);
	show_to_ops(&trampoline->image, false);
	list_del_rcu(&trampoline->link);
	poketrace_pending_frees++;
	free_when_idle(&trampoline->grave);
}
