/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRANSACTION_H
#define _POKETRACE_TRANSACTION_H

#include "../plan/plan.h"
#include "walk.h"

/**
 * struct poketrace_transaction - one change to who is attached where
 * @scope: the sites to visit
 * @plan: the clients whose wishes may have changed
 * @edited: if set, these filters count as holding @scope.to already
 * @redirects: a client must have each of its sites, or none
 * @gains_site: the check found a new site that can be patched
 * @misses_site: it found one that is set aside
 * @lacks_chain: a site was left on its old chain, for poketrace_repair()
 * @lacks_memory: that, or one was left on the dispatcher, for want of memory
 * @lacks_room: one was left there by a limit on trampolines
 *
 * Begin, include the clients, check, commit, end. Nothing is patched before the
 * commit, and the commit cannot fail. A change that must not be refused skips
 * the check: without memory, it leaves a site on its old chain until a repair.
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

/* All under ftrace_lock. */
void poketrace_transaction_begin(struct poketrace_transaction *tx, struct poketrace_selection from,
				 struct poketrace_selection to);
int poketrace_transaction_check(struct poketrace_transaction *tx);
void poketrace_transaction_commit(struct poketrace_transaction *tx);
void poketrace_transaction_end(struct poketrace_transaction *tx);

/* Whole transactions for one client, on the sites that @ops selects. */
int poketrace_try_update(struct poketrace_client *client, const struct ftrace_ops *ops);
void poketrace_update(struct poketrace_client *client, const struct ftrace_ops *ops);

void poketrace_repair(void);
void poketrace_recheck_set_aside(void);

#endif /* _POKETRACE_TRANSACTION_H */
