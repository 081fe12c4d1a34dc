/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_FILTER_H
#define _POKETRACE_FILTER_H

#include "lock.h"
#include "reclaim.h"
#include "trace.h"

/**
 * struct poketrace_filter - a shared, immutable set of sites; NULL is the empty one
 * @hash: what code outside the engine sees. FTRACE_HASH_FL_MOD marks a filter
 *	that restricts tracing even when it has no site: it waits for a module,
 *	or its sites went away with one.
 * @link: in the list of all filters
 * @grave: for readers that hold no lock
 * @refs: under ftrace_lock
 * @deferred: "function:mod:module\n" for each pattern that waits, or NULL
 * @home: the ops whose filter or notrace set this was last published as
 * @nr: the length of @ips
 * @ips: sorted. A site that goes away becomes a copy of its predecessor, or
 *	zero, so a search that runs meanwhile still finds all the others.
 */
struct poketrace_filter {
	struct ftrace_hash hash;
	struct list_head link;
	struct poketrace_grave grave;
	unsigned int refs;
	char *deferred;
	struct ftrace_ops *home;
	unsigned int nr;
	unsigned long ips[];
};

/* The sites that an ops asks for: those in @filter, or all, less @excluded. */
struct poketrace_selection {
	struct poketrace_filter *filter;
	struct poketrace_filter *excluded;
};

extern struct list_head poketrace_filters;
extern const struct poketrace_selection poketrace_select_nothing;

static inline struct poketrace_filter *poketrace_filter_of(struct ftrace_hash *hash)
{
	BUILD_BUG_ON(offsetof(struct poketrace_filter, hash));
	return (struct poketrace_filter *)hash;
}

static inline struct ftrace_hash *poketrace_filter_hash(struct poketrace_filter *filter)
{
	return (struct ftrace_hash *)filter;
}

/* Needs ftrace_lock, or preemption off. */
static inline struct poketrace_selection
poketrace_selection_of(const struct ftrace_ops_hash *hashes)
{
	return (struct poketrace_selection) {
		.filter = poketrace_filter_of(rcu_dereference_raw(hashes->filter_hash)),
		.excluded = poketrace_filter_of(rcu_dereference_raw(hashes->notrace_hash)),
	};
}

/* The next site from *@pos on, or zero. */
static inline unsigned long poketrace_filter_next(const struct poketrace_filter *filter,
						  unsigned int *pos)
{
	while (filter && *pos < filter->nr) {
		unsigned int i = (*pos)++;

		if (filter->ips[i] != (i ? filter->ips[i - 1] : 0))
			return filter->ips[i];
	}
	return 0;
}

#define poketrace_for_each_ip(ip, filter) \
	for (unsigned int __pos = 0; (ip = poketrace_filter_next(filter, &__pos));)

unsigned int poketrace_lower_bound(const unsigned long *ips, unsigned int nr, unsigned long ip);
bool poketrace_filter_has(const struct poketrace_filter *filter, unsigned long ip);

static inline bool poketrace_selects(struct poketrace_selection selection, unsigned long ip)
{
	return (!selection.filter || poketrace_filter_has(selection.filter, ip)) &&
	       (!selection.excluded || !poketrace_filter_has(selection.excluded, ip));
}

struct poketrace_filter *poketrace_filter_create(const unsigned long *ips, unsigned int nr,
						 const char *deferred, bool restricts);
struct poketrace_filter *poketrace_filter_get(struct poketrace_filter *filter);
void poketrace_filter_put(struct poketrace_filter *filter);
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter);
void poketrace_filters_forget(unsigned long start, unsigned long end);

#endif /* _POKETRACE_FILTER_H */
