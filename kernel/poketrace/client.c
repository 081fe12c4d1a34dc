// SPDX-License-Identifier: GPL-2.0
/* The engine's side of a registered ops. */
#include <linux/poketrace.h>
#include <linux/slab.h>

#include "client.h"

LIST_HEAD(poketrace_clients);
LIST_HEAD(poketrace_sharers);

/* Linux's helper for RECURSION and RCU ops, which calls ->func. NULL for the others. */
static ftrace_func_t guard_for(struct ftrace_ops *ops)
{
	ftrace_func_t func = ftrace_ops_get_func(ops);

	return func == ops->func ? NULL : func;
}

/* Returns whether its calls have to be rewritten. */
bool poketrace_client_follow_pids(struct poketrace_client *client)
{
	struct ftrace_ops *ops = client->callee.ops;
	bool by_pid = ftrace_pids_enabled(ops);
	enum poketrace_call_state state = by_pid ? POKETRACE_CALL_BY_PID : POKETRACE_CALL_OPEN;

	if (state == client->callee.state)
		return false;
	if (guard_for(ops))
		WRITE_ONCE(ops->func, by_pid ? poketrace_pid_func : ops->saved_func);
	WRITE_ONCE(client->callee.state, state);
	return true;
}

/* Also gives the ops its own callback back. */
void poketrace_client_close(struct poketrace_client *client)
{
	struct ftrace_ops *ops = client->callee.ops;

	WRITE_ONCE(client->callee.state, POKETRACE_CALL_CLOSED);
	list_del_init(&client->agreement);
	if (ops->func == poketrace_pid_func)
		WRITE_ONCE(ops->func, ops->saved_func);
}

struct poketrace_client *poketrace_client_create(struct ftrace_ops *ops)
{
	struct poketrace_client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	static u64 registrations;

	lockdep_assert_held(&ftrace_lock);
	if (!client)
		return NULL;

	client->callee = (struct poketrace_callee) {
		.ops = ops,
		.funcs[POKETRACE_CALL_OPEN] = guard_for(ops) ?: ops->func,
		.funcs[POKETRACE_CALL_BY_PID] = guard_for(ops) ?: poketrace_pid_func,
		.funcs[POKETRACE_CALL_CLOSED] = ftrace_stub,
	};
	/* A direct ops names its target last: no callback sleeps while that is held. */
	client->serial = ++registrations | (ops->flags & FTRACE_OPS_FL_DIRECT ? 0 : BIT_ULL(63));
	client->flags = ops->flags;
	client->refs = 1;
	INIT_LIST_HEAD(&client->sharing);
	INIT_LIST_HEAD(&client->agreement);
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
		free_percpu(client->dispatched);
	kfree(client);
}

void poketrace_client_list(struct poketrace_client *client)
{
	struct ftrace_ops *ops = client->callee.ops;

	list_add(&client->link, &poketrace_clients);
	if (ops->func_hash != &ops->local_hash || !list_empty(&ops->subop_list))
		list_add(&client->sharing, &poketrace_sharers);
	ops->next = (__force struct ftrace_ops __rcu *)client;
}

void poketrace_client_unlist(struct poketrace_client *client)
{
	list_del(&client->link);
	list_del(&client->sharing);
	RCU_INIT_POINTER(client->callee.ops->next, NULL);
}
