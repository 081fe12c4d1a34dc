// SPDX-License-Identifier: GPL-2.0
/* A trampoline's life: created, its calls rewritten, retired, freed. */
#include <linux/kprobes.h>
#include <linux/panic.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <uapi/linux/perf_event.h>

#include "../sync/counts.h"
#include "pool.h"
#include "trampoline.h"

/* While this many wait to be freed, new chains use the dispatcher. */
#define MAX_PENDING_FREES	2048

#define FIRST_POLL		(HZ / 10)
#define LAST_POLL_AFTER_OOPS	(2 * HZ)
#define LONGEST_POLL		(60 * HZ)

DEFINE_XARRAY(poketrace_trampolines);
unsigned int poketrace_nr_trampolines;
unsigned int poketrace_pending_frees;

static struct latch_tree_root by_address;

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

/* The result is good for as long as preemption stays off, or the caller is an RCU reader. */
struct poketrace_image *poketrace_image_at(unsigned long addr)
{
	struct latch_tree_node *node = latch_tree_find((void *)addr, &by_address, &by_address_ops);

	return node ? image_of(node) : NULL;
}
NOKPROBE_SYMBOL(poketrace_image_at);

static int describe(struct poketrace_image *image, struct poketrace_client **members)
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
		return 0;
	image->counts = poketrace_counts_alloc();
	return image->counts ? 0 : -ENOMEM;
}

/* Needs memory only for an @index that is new. */
static int store_at(struct poketrace_trampoline *trampoline, unsigned int index)
{
	trampoline->index = index;
	return xa_err(xa_store(&poketrace_trampolines, index, trampoline,
			       GFP_KERNEL | __GFP_NOWARN));
}

/* The last one fills the gap. */
static void unlist(struct poketrace_trampoline *trampoline)
{
	struct poketrace_trampoline *last;

	last = xa_erase(&poketrace_trampolines, --poketrace_nr_trampolines);
	if (last != trampoline)
		store_at(last, trampoline->index);
}

static int place(struct poketrace_trampoline *trampoline)
{
	static u64 code[POKETRACE_MAX_IMAGE / sizeof(u64)];
	struct poketrace_image *image = &trampoline->image;

	image->size = poketrace_arch_generate(image, code);
	if (!poketrace_pool_has_room(image->size))
		return -ENOSPC;
	image->start = poketrace_pool_alloc(image->size);
	if (!image->start)
		return -ENOMEM;
	poketrace_arch_generate(image, code);
	if (!poketrace_arch_write(image->start, code, image->size) &&
	    !store_at(trampoline, poketrace_nr_trampolines))
		return 0;
	poketrace_pool_free(image->start, image->size);
	return -ENOMEM;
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

/* Returns -ENOMEM, or -ENOSPC if a limit is reached, as a pointer. */
struct poketrace_trampoline *poketrace_trampoline_create(struct poketrace_client **members,
							 unsigned int nr)
{
	struct poketrace_trampoline *trampoline;
	int err;

	lockdep_assert_held(&ftrace_lock);
	if (!poketrace_started || poketrace_pending_frees >= MAX_PENDING_FREES ||
	    !poketrace_pool_has_room(1))
		return ERR_PTR(-ENOSPC);
	trampoline = kzalloc(struct_size(trampoline, calls, nr), GFP_KERNEL | __GFP_NOWARN);
	if (!trampoline)
		return ERR_PTR(-ENOMEM);

	trampoline->image.calls = trampoline->calls;
	trampoline->image.nr_calls = nr;
	err = describe(&trampoline->image, members) ?: place(trampoline);
	if (err) {
		poketrace_counts_free(trampoline->image.counts);
		kfree(trampoline);
		return ERR_PTR(err);
	}

	for (unsigned int i = 0; i < nr; i++) {
		list_add(&trampoline->calls[i].link, &members[i]->calls);
		members[i]->refs++;
	}
	latch_tree_insert(&trampoline->by_address, &by_address, &by_address_ops);
	poketrace_nr_trampolines++;
	show_to_ops(&trampoline->image, true);
	trampoline->journal = (struct poketrace_journal_entry) {
		.start = trampoline->image.start,
		.size = trampoline->image.size,
		.name = POKETRACE_SYMBOL,
		.symbol_type = PERF_RECORD_KSYMBOL_TYPE_OOL,
	};
	poketrace_journal_birth(&trampoline->journal);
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
		poketrace_journal_patch(&poketrace_call_trampoline(call)->journal, &poke);
	}
}

static unsigned long entries_of(const struct poketrace_image *image)
{
	return image->counts ? poketrace_sum_entries(image->counts) : 0;
}

static unsigned long exits_of(const struct poketrace_image *image)
{
	return image->counts ? poketrace_sum_exits(image->counts) : 0;
}

/* Since it was registered. False if not all of its calls are counted. */
bool poketrace_count_calls(const struct poketrace_client *client, unsigned long *calls)
{
	const struct poketrace_call *call;

	lockdep_assert_held(&ftrace_lock);
	/* A site can call a direct ops' target by itself, and a recorder needs no call. */
	if (POKETRACE_ARCH_COUNTS_LATE || !client->dispatched || client->callee.recorder ||
	    client->flags & FTRACE_OPS_FL_DIRECT)
		return false;
	*calls = client->past_calls + poketrace_sum_entries(client->dispatched);
	list_for_each_entry(call, &client->calls, link)
		*calls += entries_of(call->image);
	return true;
}

static void release_descriptor(struct poketrace_deferred_free *deferred)
{
	/* On Linux 7.3 the ORC unwinder can be preempted in a lookup, as an RCU reader. */
	kfree_rcu(container_of(deferred, struct poketrace_trampoline, deferred_free), rcu);
}

static void free_code(struct poketrace_trampoline *trampoline)
{
	struct poketrace_image *image = &trampoline->image;

	poketrace_arch_release_image(image);
	poketrace_journal_death(&trampoline->journal);
	latch_tree_erase(&trampoline->by_address, &by_address, &by_address_ops);
	poketrace_pool_free(image->start, image->size);
	poketrace_counts_free(image->counts);
	for (unsigned int i = 0; i < image->nr_calls; i++) {
		struct poketrace_client *client = poketrace_call_client(&image->calls[i]);

		client->past_calls += trampoline->entries;
		list_del(&image->calls[i].link);
		poketrace_client_put(client);
	}
	/* An address lookup may be passing through the node just erased. */
	poketrace_defer_free(&trampoline->deferred_free, release_descriptor,
			     struct_size(trampoline, calls, image->nr_calls));
}

/*
 * When a retired trampoline can be freed. No site leads to it, but a task can still be
 *
 *	1. before its entry count, perhaps preempted;
 *	2. between the counts, where a callback may sleep;
 *	3. after its exit count, perhaps preempted.
 *
 * The grace periods of poketrace_defer_code_free() wait for each task to leave or to
 * sleep. That covers 3, but not a task that sleeps in 2, nor one that moves from 1 to 2
 * and sleeps there. Such a task would wake up in freed memory. So the grace periods must
 * begin with as many exits as entries, and end with no entry having been counted since.
 *
 * The first comparison has no barrier, and can be fooled by an entry that is still in a
 * store buffer, or that is counted between the two sums. The second catches either,
 * because poketrace_arch_sync_counts() follows the grace periods.
 *
 * If counts are late, a task can move from 1 to 2, yield to nobody, which ends the wait for
 * it, and reach 3 uncounted. So one more round of grace periods follows.
 *
 * A trampoline without counts has only static ops, whose callbacks must not sleep.
 */

/* Retired trampolines that have a call inside. Nothing says when it leaves, so they are polled. */
static LLIST_HEAD(occupied);
static unsigned long poll_delay;
static void poll_occupied(struct work_struct *work);
static DECLARE_DELAYED_WORK(poll_work, poll_occupied);

static void free_if_still_idle(struct poketrace_deferred_free *deferred);

/* Asks for no grace period until one can be of use. */
static void start_grace_if_idle(struct poketrace_trampoline *trampoline)
{
	trampoline->entries = entries_of(&trampoline->image);
	if (trampoline->entries == exits_of(&trampoline->image))
		poketrace_defer_code_free(&trampoline->deferred_free, free_if_still_idle);
	else
		llist_add(&trampoline->deferred_free.node, &occupied);
}

static void poll_occupied(struct work_struct *work)
{
	struct poketrace_trampoline *trampoline, *next;

	guard(mutex)(&ftrace_lock);
	llist_for_each_entry_safe(trampoline, next, llist_del_all(&occupied), deferred_free.node)
		start_grace_if_idle(trampoline);

	poll_delay = min_t(unsigned long, 2 * poll_delay, LONGEST_POLL);
	/* A task that died in a callback never leaves. Look again when the next one is retired. */
	if (!llist_empty(&occupied) &&
	    !(test_taint(TAINT_DIE) && poll_delay > LAST_POLL_AFTER_OOPS))
		queue_delayed_work(system_dfl_wq, &poll_work, poll_delay);
}

static void start_freeing(struct poketrace_trampoline *trampoline)
{
	start_grace_if_idle(trampoline);
	if (!llist_empty(&occupied) && poll_delay != FIRST_POLL) {
		poll_delay = FIRST_POLL;
		mod_delayed_work(system_dfl_wq, &poll_work, poll_delay);
	}
}

static void free_retired(struct poketrace_deferred_free *deferred)
{
	free_code(container_of(deferred, struct poketrace_trampoline, deferred_free));
	poketrace_pending_frees--;
	poketrace_room_appeared();
}

static void free_if_still_idle(struct poketrace_deferred_free *deferred)
{
	struct poketrace_trampoline *trampoline;

	trampoline = container_of(deferred, struct poketrace_trampoline, deferred_free);
	if (entries_of(&trampoline->image) != trampoline->entries)
		start_freeing(trampoline);
	else if (POKETRACE_ARCH_COUNTS_LATE && trampoline->image.counts)
		poketrace_defer_code_free(deferred, free_retired);
	else
		free_retired(deferred);
}

/*
 * No site calls it any more. It leaves /proc/kallsyms now, not when it is freed:
 * perf record --kcore fails if that file changes while it is being copied.
 */
void poketrace_trampoline_retire(struct poketrace_trampoline *trampoline)
{
	lockdep_assert_held(&ftrace_lock);
	show_to_ops(&trampoline->image, false);
	unlist(trampoline);
	if (trampoline->was_reachable) {
		poketrace_pending_frees++;
		start_freeing(trampoline);
	} else {
		free_code(trampoline);
	}
}
