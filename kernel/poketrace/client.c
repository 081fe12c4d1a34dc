// SPDX-License-Identifier: GPL-2.0
/* The engine's side of a registered ops, and the helpers that stand behind its call. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "client.h"
#include "trace.h"

#define GUARD_FLAGS	(FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU)

LIST_HEAD(poketrace_clients);
LIST_HEAD(poketrace_sharers);

static void call_guarded(unsigned long ip, unsigned long parent_ip,
			 struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	/* Not the bits of ftrace_test_recursion_trylock(): the callback may use those. */
	int context = trace_test_and_set_recursion(ip, parent_ip, TRACE_LIST_START);
	bool needs_rcu = ops->flags & FTRACE_OPS_FL_RCU;

	if (context >= 0) {
		if (!needs_rcu || rcu_is_watching())
			ops->saved_func(ip, parent_ip, ops, fregs);
		trace_clear_recursion(context);
	}
}
NOKPROBE_SYMBOL(call_guarded);

/* Ends in a tail call, so the stack is as deep as without a PID filter. */
static void call_by_pid(unsigned long ip, unsigned long parent_ip,
			struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct trace_array *tr = ops->private;
	int traced = this_cpu_read(tr->array_buffer.data->ftrace_ignore_pid);
	ftrace_func_t func = ops->flags & GUARD_FLAGS ? call_guarded : ops->saved_func;

	if (traced == FTRACE_PID_TRACE || traced == current->pid)
		func(ip, parent_ip, ops, fregs);
}
NOKPROBE_SYMBOL(call_by_pid);

bool ftrace_pids_enabled(struct ftrace_ops *ops)
{
	struct trace_array *tr = ops->flags & FTRACE_OPS_FL_PID ? ops->private : NULL;

	return tr && (rcu_access_pointer(tr->function_pids) ||
		      rcu_access_pointer(tr->function_no_pids));
}

enum poketrace_call_state poketrace_open_state(struct ftrace_ops *ops)
{
	return ftrace_pids_enabled(ops) ? POKETRACE_CALL_BY_PID : POKETRACE_CALL_OPEN;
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
		.funcs[POKETRACE_CALL_OPEN] = ops->flags & GUARD_FLAGS ? call_guarded : ops->func,
		.funcs[POKETRACE_CALL_BY_PID] = call_by_pid,
		.funcs[POKETRACE_CALL_CLOSED] = ftrace_stub,
		.state = poketrace_open_state(ops),
	};
	/* A direct ops names its target last: no callback sleeps while that is held. */
	client->serial = ++registrations | (ops->flags & FTRACE_OPS_FL_DIRECT ? 0 : BIT_ULL(63));
	client->flags = ops->flags;
	client->refs = 1;
	INIT_LIST_HEAD(&client->sharing);
	INIT_LIST_HEAD(&client->calls);
	INIT_LIST_HEAD(&client->plan_link);
	return client;
}

void poketrace_client_put(struct poketrace_client *client)
{
	lockdep_assert_held(&ftrace_lock);
	if (!--client->refs)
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
