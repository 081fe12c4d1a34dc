/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CHAIN_H
#define _POKETRACE_CHAIN_H

#include "client.h"
#include "site.h"

/**
 * struct poketrace_chain - the clients on a site; NULL is the empty chain
 * @node: in the table that makes equal chains one
 * @touched: in the list that poketrace_chains_sweep() looks at
 * @trampoline: its generated code, while some site calls that
 * @id: how sites name it
 * @nr_sites: the sites that have it
 * @flags: the FTRACE_OPS_FL_* of all members together
 * @build_error: why building @trampoline failed in this transaction
 * @nr: the number of members
 * @members: newest first, and never changed
 */
struct poketrace_chain {
	struct hlist_node node;
	struct list_head touched;
	struct poketrace_trampoline *trampoline;
	unsigned int id;
	unsigned int nr_sites;
	unsigned long flags;
	int build_error;
	unsigned int nr;
	struct poketrace_client *members[] __counted_by(nr);
};

struct poketrace_chain *poketrace_chain_intern(struct poketrace_client **members, unsigned int nr);
struct poketrace_chain *poketrace_site_chain(const struct poketrace_site *site);
struct poketrace_client *poketrace_chain_find(const struct poketrace_chain *chain,
					      unsigned long flag);
void poketrace_chain_touch(struct poketrace_chain *chain);
void poketrace_chains_sweep(void);

#endif /* _POKETRACE_CHAIN_H */
