// SPDX-License-Identifier: GPL-2.0
/* Replacing the filters of an ops, and moving every client that they govern. */
#include "../filter/match.h"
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

static struct ftrace_ops *owner_of(struct ftrace_ops_hash *hashes)
{
	return container_of(hashes, struct ftrace_ops, local_hash);
}

/*
 * Marks the filters of @subop as having readers that take no lock, so that old ones are freed only
 * after a grace period. fgraph is such a reader, and does not wait for its reads when a subop is
 * unregistered, so the mark is never cleared. It is kept in ->managed, for which the engine has no
 * other use.
 */
void poketrace_expect_readers(struct ftrace_ops *subop, struct ftrace_ops *manager)
{
	owner_of(subop->func_hash)->managed = manager;
}

static bool has_readers(const struct ftrace_ops *ops)
{
	return owner_of(ops->func_hash)->managed;
}

static int check_governed(struct poketrace_transaction *tx, struct ftrace_ops_hash *hashes)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &poketrace_shared_filter_clients, shared_filter_link) {
		if (is_governed_by(client->callee.ops, hashes))
			poketrace_plan_include(&tx->plan, client);
	}
	client = poketrace_client_of(owner_of(hashes));
	if (client && (!client->parked || client->needs_repair))
		poketrace_plan_include(&tx->plan, client);

	list_for_each_entry(client, &tx->plan.clients, plan_link) {
		int err = poketrace_check_selection(client->callee.ops, tx->scope.to);

		if (err)
			return err;
	}
	return list_empty(&tx->plan.clients) ? 0 : poketrace_transaction_check(tx);
}

static int select_sites(struct ftrace_ops *ops, struct poketrace_selection selection,
			const struct poketrace_ips *changed)
{
	struct ftrace_ops_hash *hashes = ops->func_hash;
	struct poketrace_transaction tx __uninitialized;
	int err;

	poketrace_recheck_set_aside();
	poketrace_transaction_begin(&tx, poketrace_selection_of(hashes), selection);
	tx.edited = hashes;
	tx.scope.changed = changed;
	err = check_governed(&tx, hashes);
	if (!err) {
		if (!list_empty(&tx.plan.clients))
			poketrace_transaction_commit(&tx);
		poketrace_filter_install(&hashes->filter_hash, selection.filter, has_readers(ops));
		poketrace_filter_install(&hashes->notrace_hash, selection.excluded,
					 has_readers(ops));
	}
	poketrace_transaction_end(&tx);
	return err;
}

/*
 * Gives @ops the filters of @selection, and moves each client that uses them. It takes its own
 * references on the filters. On failure nothing has changed.
 */
int poketrace_select(struct ftrace_ops *ops, struct poketrace_selection selection)
{
	return select_sites(ops, selection, NULL);
}

struct poketrace_filter *poketrace_filter_in(const struct ftrace_ops *ops, bool is_notrace)
{
	struct poketrace_selection selection = poketrace_selection_of(ops->func_hash);

	return is_notrace ? selection.excluded : selection.filter;
}

/*
 * Replaces the filter of @ops, or its notrace set, with @filter, and drops the caller's reference.
 * If @filter is an error pointer, it only returns that error. @changed, if given, has the sites in
 * which the old and the new set differ.
 */
int poketrace_publish(struct poketrace_filter *filter, struct ftrace_ops *ops, bool is_notrace,
		      const struct poketrace_ips *changed)
{
	struct poketrace_selection selection = poketrace_selection_of(ops->func_hash);
	int err;

	if (IS_ERR(filter))
		return PTR_ERR(filter);
	if (filter)
		poketrace_filter_set_owner(filter, ops);

	if (is_notrace)
		selection.excluded = filter;
	else
		selection.filter = filter;
	err = select_sites(ops, selection, changed);
	poketrace_filter_put(filter);
	return err;
}

int poketrace_draft_from(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace)
{
	return poketrace_draft_copy(draft, poketrace_filter_in(ops, is_notrace));
}

int poketrace_draft_publish(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace)
{
	return poketrace_match_waiting(draft) ?:
	       poketrace_publish(poketrace_draft_seal(draft, !is_notrace), ops, is_notrace, NULL);
}

/* Runs an @edit of the filters of @ops, and then what cannot be done under ftrace_lock. */
int poketrace_edit_filters(struct ftrace_ops *ops, poketrace_change_t edit, void *data)
{
	int err = poketrace_negotiated(edit, data);

	/*
	 * Only an edit that can move an IPMODIFY ops releases peers. A direct ops may be editing
	 * its filter under its owner's lock, and the ->ops_func() of a peer would need that lock.
	 */
	if (ops->flags & FTRACE_OPS_FL_IPMODIFY || ops == &global_ops)
		poketrace_release_peers();
	if (has_readers(ops))
		poketrace_throttle_frees();
	return err;
}
