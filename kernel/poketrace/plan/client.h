/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CLIENT_H
#define _POKETRACE_CLIENT_H

#include <linux/poketrace_arch.h>
#include <linux/sched.h>

#include "../sync/lock.h"

/* A client's place in the order of calls, which is the same on every site. */
struct poketrace_rank {
	/* It grows with each registration. */
	u64 serial;
	/*
	 * For a direct ops, so that no callback can sleep once it has named its target. And for
	 * a flight recorder, which never sleeps, so that others find the real return address.
	 */
	bool runs_last;
};

/* The newest first, apart from those that run last. */
static __always_inline bool poketrace_runs_before(const struct poketrace_rank *a,
						  const struct poketrace_rank *b)
{
	return a->runs_last == b->runs_last ? a->serial > b->serial : b->runs_last;
}

/* Who registered an ops, for poketrace_ops. Where it is known, also on whose behalf. */
struct poketrace_origin {
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u64 perf_event;
};

/**
 * struct poketrace_client - one registration of an ops
 * @callee: what trampolines and the dispatcher call
 * @link: in poketrace_clients, while registered
 * @shared_filter_link: in poketrace_shared_filter_clients, if it belongs there
 * @dispatched: the dispatcher's calls of it, if it is dynamic
 * @calls: its calls in all trampolines, retired ones included
 * @rank: its place in the order of calls
 * @origin: who registered it
 * @past_calls: the entries that its freed trampolines had counted
 * @flags: the FTRACE_OPS_FL_* of the ops when it was registered
 * @stuck_sites: the sites that call its direct target themselves, and are set aside
 * @nr_targets: with @targets_each_site, how many sites it has
 * @listed_sites: how many sites it had when poketrace_ops was last read
 * @refs: its registration, and each chain and trampoline that has it
 * @targets_each_site: it is a direct ops with a struct poketrace_target for each site
 * @gated: it needs no call while the CPU's gate is shut
 * @parked: it wants no site for now
 * @needs_grace: counts cannot see all of the code that its owner may free
 * @counts_in_use: detach gave up on a call, which may yet count its exit
 * @needs_repair: for want of memory, its sites are not those that it wants
 * @plan_link: in the plan that is being made, if any
 * @wanted: that plan's input: it should be on the site at hand
 *
 * Chains and trampolines hold clients, not ops. A client outlives its ops, so
 * its address is never reused while anything still compares it.
 */
struct poketrace_client {
	struct poketrace_callee callee;
	struct list_head link;
	struct list_head shared_filter_link;
	struct poketrace_counts __percpu *dispatched;
	struct list_head calls;
	struct poketrace_rank rank;
	struct poketrace_origin origin;
	unsigned long past_calls;
	unsigned long flags;
	unsigned int stuck_sites;
	unsigned int nr_targets;
	unsigned int listed_sites;
	unsigned int refs;
	bool targets_each_site;
	bool gated;
	bool parked;
	bool needs_grace;
	bool counts_in_use;
	bool needs_repair;
	struct list_head plan_link;
	bool wanted;
};

/* Newest first. */
extern struct list_head poketrace_clients;
/* Those of them whose sites the filters of another ops decide. Likewise. */
extern struct list_head poketrace_shared_filter_clients;

/* NULL unless @ops is registered. The engine has no other use for ->next. */
static inline struct poketrace_client *poketrace_client_of(const struct ftrace_ops *ops)
{
	return (__force struct poketrace_client *)ops->next;
}

static inline struct poketrace_client *poketrace_call_client(const struct poketrace_call *call)
{
	return container_of(call->callee, struct poketrace_client, callee);
}

static inline bool poketrace_client_is_closed(const struct poketrace_client *client)
{
	return client->callee.state == POKETRACE_CALL_CLOSED;
}

u64 poketrace_note_registration(struct poketrace_origin *origin);
struct poketrace_client *poketrace_client_create(struct ftrace_ops *ops);
void poketrace_client_put(struct poketrace_client *client);
void poketrace_client_list(struct poketrace_client *client);
void poketrace_client_unlist(struct poketrace_client *client);
void poketrace_client_close(struct poketrace_client *client);

#endif /* _POKETRACE_CLIENT_H */
