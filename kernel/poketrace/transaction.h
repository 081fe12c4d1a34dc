/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRANSACTION_H
#define _POKETRACE_TRANSACTION_H

#include "draft.h"
#include "plan.h"

/**
 * struct poketrace_transaction - one change to who is attached where
 * @plan: the clients whose wishes may have changed
 * @from: with @to, bounds the work: only sites in one but not the other are visited
 * @to: see @from
 * @edited: if set, these filters count as holding @to already
 * @changed: if set, @from and @to differ in no other sites, unless one selects all
 * @text: if set, all of its sites are visited instead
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
	struct poketrace_plan plan;
	struct poketrace_selection from;
	struct poketrace_selection to;
	const struct ftrace_ops_hash *edited;
	const struct poketrace_ips *changed;
	struct poketrace_text *text;
	bool redirects;
	bool gains_site;
	bool misses_site;
	bool lacks_chain;
	bool lacks_memory;
	bool lacks_room;
};

void poketrace_begin(struct poketrace_transaction *tx, struct poketrace_selection from,
		     struct poketrace_selection to);
int poketrace_check(struct poketrace_transaction *tx);
void poketrace_commit(struct poketrace_transaction *tx);
void poketrace_end(struct poketrace_transaction *tx);

/* Whole transactions for one client, on the sites that @ops selects. */
int poketrace_try_update(struct poketrace_client *client, const struct ftrace_ops *ops);
void poketrace_update(struct poketrace_client *client, const struct ftrace_ops *ops);

#endif /* _POKETRACE_TRANSACTION_H */
