// SPDX-License-Identifier: GPL-2.0
/* Replacing the filters of an ops, and moving every client that they govern. */
#include "deferred.h"
#include "negotiate.h"
#include "selection.h"
#include "transaction.h"

struct ftrace_ops global_ops = {
	.func = ftrace_stub,
	.flags = FTRACE_OPS_FL_INITIALIZED | FTRACE_OPS_FL_PID,
	.func_hash = &global_ops.local_hash,
	.subop_list = LIST_HEAD_INIT(global_ops.subop_list),
};

void poketrace_ops_init(struct ftrace_ops *ops)
{
	if (ops->flags & FTRACE_OPS_FL_INITIALIZED)
		return;
	ops->func_hash = &ops->local_hash;
	INIT_LIST_HEAD(&ops->subop_list);
	ops->flags |= FTRACE_OPS_FL_INITIALIZED;
}

/* An ops that redirects calls has to name each of its functions. */
int poketrace_check_selection(const struct ftrace_ops *ops, struct poketrace_selection selection)
{
	if (!(ops->flags & (FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_DIRECT)))
		return 0;
	return selection.filter && !selection.excluded ? 0 : -EINVAL;
}

static bool is_governed_by(const struct ftrace_ops *ops, const struct ftrace_ops_hash *hashes)
{
	const struct ftrace_ops *subop;

	list_for_each_entry(subop, &ops->subop_list, list) {
		if (subop->func_hash == hashes)
			return true;
	}
	return ops->func_hash == hashes;
}

static int check_governed(struct poketrace_transaction *tx, struct ftrace_ops_hash *hashes)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &poketrace_sharers, sharing) {
		if (is_governed_by(client->callee.ops, hashes))
			poketrace_plan_include(&tx->plan, client);
	}
	client = poketrace_client_of(container_of(hashes, struct ftrace_ops, local_hash));
	if (client && (!client->parked || client->unsettled))
		poketrace_plan_include(&tx->plan, client);

	list_for_each_entry(client, &tx->plan.clients, plan_link) {
		struct ftrace_ops *ops = client->callee.ops;
		int err = poketrace_check_selection(ops, tx->to);

		if (!err && client->flags & FTRACE_OPS_FL_DIRECT)
			err = poketrace_negotiate_direct(ops, tx->to.filter, tx->from.filter);
		if (err)
			return err;
	}
	return list_empty(&tx->plan.clients) ? 0 : poketrace_check(tx);
}

/* Takes references of its own. On failure nothing has changed. */
int poketrace_select(struct ftrace_ops *ops, struct poketrace_selection selection)
{
	struct ftrace_ops_hash *hashes = ops->func_hash;
	struct poketrace_transaction tx;
	int err;

	poketrace_begin(&tx, poketrace_selection_of(hashes), selection);
	tx.edited = hashes;
	err = check_governed(&tx, hashes);
	if (!err) {
		if (!list_empty(&tx.plan.clients))
			poketrace_commit(&tx);
		poketrace_filter_install(&hashes->filter_hash, selection.filter);
		poketrace_filter_install(&hashes->notrace_hash, selection.excluded);
	}
	poketrace_end(&tx);
	return err;
}

int poketrace_draft_from(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace)
{
	struct poketrace_selection selection = poketrace_selection_of(ops->func_hash);

	return poketrace_draft_copy(draft, is_notrace ? selection.excluded : selection.filter);
}

int poketrace_draft_publish(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace)
{
	struct poketrace_selection selection = poketrace_selection_of(ops->func_hash);
	struct poketrace_filter *filter;
	int err = poketrace_resolve_deferred(draft);

	if (err)
		return err;
	filter = poketrace_draft_seal(draft, !is_notrace);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	if (filter)
		filter->home = ops;

	if (is_notrace)
		selection.excluded = filter;
	else
		selection.filter = filter;
	err = poketrace_select(ops, selection);
	poketrace_filter_put(filter);
	return err;
}
