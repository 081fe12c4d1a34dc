// SPDX-License-Identifier: GPL-2.0
/* The engine's side of a registered ops. */
#include <linux/slab.h>

#include "../sync/counts.h"
#include "client.h"

LIST_HEAD(poketrace_clients);
LIST_HEAD(poketrace_shared_filter_clients);

/*
 * Marks the client as unregistered. From here on the dispatcher skips it, and the planner drops it
 * from each site that it plans. Trampolines call it until poketrace_rewrite_calls().
 */
void poketrace_client_close(struct poketrace_client *client)
{
	WRITE_ONCE(client->callee.state, POKETRACE_CALL_CLOSED);
}

/* Stores the current task in @origin, and returns the serial number of a new registration. */
u64 poketrace_note_registration(struct poketrace_origin *origin)
{
	static u64 registrations;

	lockdep_assert_held(&ftrace_lock);
	get_task_comm(origin->comm, current);
	origin->pid = task_pid_nr(current);
	return ++registrations;
}

/* The caller fills in @callee.funcs. */
struct poketrace_client *poketrace_client_create(struct ftrace_ops *ops)
{
	struct poketrace_client *client = kzalloc_obj(*client);

	if (!client)
		return NULL;

	client->callee.ops = ops;
	client->rank.serial = poketrace_note_registration(&client->origin);
	client->rank.runs_last = ops->flags & FTRACE_OPS_FL_DIRECT;
	client->flags = ops->flags;
	client->refs = 1;
	INIT_LIST_HEAD(&client->shared_filter_link);
	INIT_LIST_HEAD(&client->calls);
	INIT_LIST_HEAD(&client->plan_link);
	return client;
}

void poketrace_client_put(struct poketrace_client *client)
{
	lockdep_assert_held(&ftrace_lock);
	if (--client->refs)
		return;
	if (!client->counts_in_use)
		poketrace_counts_free(client->dispatched);
	kfree(client);
}

void poketrace_client_list(struct poketrace_client *client)
{
	struct ftrace_ops *ops = client->callee.ops;

	list_add(&client->link, &poketrace_clients);
	if (ops->func_hash != &ops->local_hash || !list_empty(&ops->subop_list))
		list_add(&client->shared_filter_link, &poketrace_shared_filter_clients);
	ops->next = (__force struct ftrace_ops __rcu *)client;
}

void poketrace_client_unlist(struct poketrace_client *client)
{
	list_del(&client->link);
	list_del(&client->shared_filter_link);
	RCU_INIT_POINTER(client->callee.ops->next, NULL);
}
