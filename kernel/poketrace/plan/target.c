// SPDX-License-Identifier: GPL-2.0
/* The table of direct targets, for ops that have one for each site. */
#include <linux/hashtable.h>
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "target.h"

/*
 * Callbacks read the table, whose entries kfree_rcu() frees. That is safe only if RCU is watching
 * wherever a callback can run.
 */
static_assert(IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR));

static DEFINE_HASHTABLE(targets, 12);
static unsigned int nr_targets;

struct poketrace_target *poketrace_target_at(unsigned long ip)
{
	struct poketrace_target *target;

	hash_for_each_possible_rcu_notrace(targets, target, node, ip) {
		if (target->ip == ip)
			return target;
	}
	return NULL;
}
NOKPROBE_SYMBOL(poketrace_target_at);

/* Returns a target with no address yet, or NULL. The caller sets ->wanted. */
struct poketrace_target *poketrace_target_create(struct poketrace_client *client, unsigned long ip)
{
	struct poketrace_target *target = kzalloc_obj(*target);

	lockdep_assert_held(&ftrace_lock);
	if (!target)
		return NULL;
	target->client = client;
	target->ops = client->callee.ops;
	target->ip = ip;
	hash_add_rcu(targets, &target->node, ip);
	client->nr_targets++;
	nr_targets++;
	return target;
}

void poketrace_target_remove(struct poketrace_target *target)
{
	lockdep_assert_held(&ftrace_lock);
	hash_del_rcu(&target->node);
	target->client->nr_targets--;
	nr_targets--;
	kfree_rcu(target, rcu);
}

/*
 * Removes the targets of a text that goes away, so that a module which is loaded at the same
 * address later inherits none.
 */
void poketrace_targets_forget(unsigned long start, unsigned long end)
{
	struct poketrace_target *target;
	struct hlist_node *next;
	unsigned int bucket;

	if (!nr_targets)
		return;
	hash_for_each_safe(targets, bucket, next, target, node) {
		if (target->ip >= start && target->ip < end)
			poketrace_target_remove(target);
	}
}
