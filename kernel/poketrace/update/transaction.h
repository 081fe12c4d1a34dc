/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRANSACTION_H
#define _POKETRACE_TRANSACTION_H

#include "../plan/plan.h"
#include "walk.h"

/**
 * struct poketrace_transaction - one change to who is attached where
 * @scope: the sites to visit
 * @plan: the clients that may join or leave those sites
 * @edited: if set, the filters that are being replaced. Each ops that uses them is treated as
 *	selecting @scope.to already.
 * @redirects: the plan has an IPMODIFY or direct client, which needs every one of its sites
 * @gains_site: the check found a newly selected site that can be patched
 * @misses_site: the check found a newly selected site that is set aside
 * @lacks_chain: a site was left on its old chain, for poketrace_repair()
 * @lacks_memory: for want of memory, a site was left on its old chain or on the dispatcher
 * @lacks_room: a site was left on the dispatcher by a limit on trampolines
 *
 * The caller begins the transaction, includes its clients in @plan, checks, commits and ends it.
 * Nothing is patched before the commit, and the commit cannot fail. A change that must not be
 * refused skips the check: without memory, it leaves a site on its old chain until a repair.
 */
struct poketrace_transaction {
	struct poketrace_scope scope;
	struct poketrace_plan plan;
	const struct ftrace_ops_hash *edited;
	bool redirects;
	bool gains_site;
	bool misses_site;
	bool lacks_chain;
	bool lacks_memory;
	bool lacks_room;
};

/* All of these need ftrace_lock. */
void poketrace_transaction_begin(struct poketrace_transaction *tx, struct poketrace_selection from,
				 struct poketrace_selection to);
int poketrace_transaction_check(struct poketrace_transaction *tx);
void poketrace_transaction_commit(struct poketrace_transaction *tx);
void poketrace_transaction_end(struct poketrace_transaction *tx);

/*
 * Each of these runs a whole transaction for @client, on the sites that @ops selects.
 * poketrace_try_update() checks first and can fail, and poketrace_update() cannot.
 */
int poketrace_try_update(struct poketrace_client *client, const struct ftrace_ops *ops);
void poketrace_update(struct poketrace_client *client, const struct ftrace_ops *ops);

void poketrace_repair(void);
void poketrace_recheck_set_aside(void);

#endif /* _POKETRACE_TRANSACTION_H */
