/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The targets of direct ops, of which there are two kinds. An ops of register_ftrace_direct() has
 * one target for all of its sites, and a filter selects those. An ops of update_ftrace_direct_add()
 * has a target for each site, and is on exactly the sites that have one. A chain does not depend on
 * the targets, so any number of them can share a trampoline.
 */
#ifndef _POKETRACE_TARGET_H
#define _POKETRACE_TARGET_H

#include "chain.h"

/**
 * struct poketrace_target - the direct target of one site
 * @node: in the hash table of all targets
 * @link: in the list of the targets that the current change affects
 * @rcu: for freeing it, once it is removed
 * @client: its owner
 * @ops: the ops of @client, for readers without ftrace_lock
 * @ip: the site
 * @wanted: what @in_force is to become, or zero to take the ops off the site. Between changes
 *	the two are equal, except that this stays zero if the site is set aside and so holds up a
 *	removal.
 * @in_force: where the site's calls go, or zero
 */
struct poketrace_target {
	struct hlist_node node;
	union {
		struct list_head link;
		struct rcu_head rcu;
	};
	struct poketrace_client *client;
	struct ftrace_ops *ops;
	unsigned long ip;
	unsigned long wanted;
	unsigned long in_force;
};

/* Needs ftrace_lock, or preemption off. */
struct poketrace_target *poketrace_target_at(unsigned long ip);

struct poketrace_target *poketrace_target_create(struct poketrace_client *client, unsigned long ip);
void poketrace_target_remove(struct poketrace_target *target);

#ifdef CONFIG_HAVE_SINGLE_FTRACE_DIRECT_OPS
void poketrace_targets_forget(unsigned long start, unsigned long end);
#else
static inline void poketrace_targets_forget(unsigned long start, unsigned long end) { }
#endif

static inline bool poketrace_targets_each_site(const struct poketrace_client *client)
{
	return IS_ENABLED(CONFIG_HAVE_SINGLE_FTRACE_DIRECT_OPS) && client->targets_each_site;
}

/* Where the owner of a registered direct ops wants the calls of a site to go, or zero. */
static inline unsigned long poketrace_wanted_target(const struct poketrace_client *client,
						    unsigned long ip)
{
	if (poketrace_targets_each_site(client)) {
		const struct poketrace_target *target = poketrace_target_at(ip);

		return target && target->client == client ? target->wanted : 0;
	}
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
	return client->callee.ops->direct_call;
#else
	return 0;
#endif
}

/* Returns the target that the site at @ip, which is on the direct route, calls now. */
static inline unsigned long poketrace_patched_target(const struct poketrace_chain *chain,
						     unsigned long ip)
{
	return poketrace_targets_each_site(chain->members[0]) ? poketrace_target_at(ip)->in_force :
								chain->route.direct;
}

#endif /* _POKETRACE_TARGET_H */
