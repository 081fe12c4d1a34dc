/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CLIENT_H
#define _POKETRACE_CLIENT_H

#include <linux/poketrace_arch.h>

#include "lock.h"

/**
 * struct poketrace_client - one registration of an ops
 * @callee: what trampolines and the dispatcher call
 * @link: in poketrace_clients, while registered
 * @sharing: in poketrace_sharers, if the filters of other ops decide its sites
 * @agreement: in the list of direct ops that have agreed to share with IPMODIFY
 * @dispatched: the dispatcher's calls of it, if it is dynamic
 * @calls: its calls in all trampolines, retired ones included
 * @serial: higher is called earlier: the newest first, but a direct ops last
 * @flags: the FTRACE_OPS_FL_* of the ops when it was registered
 * @direct: the direct target that its sites hold now
 * @stuck_sites: those that call that target and are set aside
 * @refs: its registration, and each chain and trampoline that has it
 * @gated: it needs no call while the CPU's gate is shut
 * @parked: it wants no site for now
 * @needs_grace: counts cannot see all of the code that its owner may free
 * @counts_in_use: detach gave up on a call, which may yet count its exit
 * @unsettled: for want of memory, its sites are not those that it wants
 * @plan_link: in the plan that is being made, if any
 * @wanted: that plan's input: it should be on the site at hand
 *
 * Chains and trampolines hold clients, not ops. A client outlives its ops, so
 * its address is never reused while anything still compares it.
 */
struct poketrace_client {
	struct poketrace_callee callee;
	struct list_head link;
	struct list_head sharing;
	struct list_head agreement;
	struct poketrace_counts __percpu *dispatched;
	struct list_head calls;
	u64 serial;
	unsigned long flags;
	unsigned long direct;
	unsigned int stuck_sites;
	unsigned int refs;
	bool gated;
	bool parked;
	bool needs_grace;
	bool counts_in_use;
	bool unsettled;
	struct list_head plan_link;
	bool wanted;
};

/* Both newest first. */
extern struct list_head poketrace_clients;
extern struct list_head poketrace_sharers;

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

struct poketrace_client *poketrace_client_create(struct ftrace_ops *ops);
void poketrace_client_put(struct poketrace_client *client);
void poketrace_client_list(struct poketrace_client *client);
void poketrace_client_unlist(struct poketrace_client *client);
bool poketrace_client_follow_pids(struct poketrace_client *client);
void poketrace_client_close(struct poketrace_client *client);

#endif /* _POKETRACE_CLIENT_H */
