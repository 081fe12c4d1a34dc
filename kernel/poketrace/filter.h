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
 * @has_readers: there may be such readers
 * @refs: under ftrace_lock
 * @deferred: "function:mod:module\n" for each pattern that waits, or NULL
 * @home: the ops whose filter or notrace set this was last published as
 * @base: if set, @ips has only the sites in which this set differs from that one.
 *	A base has no base.
 * @nr: the length of @ips
 * @ips: sorted. A site that goes away becomes a copy of its predecessor, or
 *	zero, so a search that runs meanwhile still finds all the others.
 */
struct poketrace_filter {
	struct ftrace_hash hash;
	struct list_head link;
	struct poketrace_grave grave;
	bool has_readers;
	unsigned int refs;
	char *deferred;
	struct ftrace_ops *home;
	struct poketrace_filter *base;
	unsigned int nr;
	unsigned long *ips;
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

/* Goes through the sites of a filter in order. */
struct poketrace_cursor {
	const struct poketrace_filter *own;
	const struct poketrace_filter *base;
	unsigned int own_pos;
	unsigned int base_pos;
};

static inline struct poketrace_cursor poketrace_cursor_on(const struct poketrace_filter *filter)
{
	return (struct poketrace_cursor) { .own = filter, .base = filter ? filter->base : NULL };
}

/* The entry at *@pos, once that is past sites that went away; ULONG_MAX at the end. */
static inline unsigned long poketrace_entry_at(const struct poketrace_filter *filter,
					       unsigned int *pos)
{
	for (; filter && *pos < filter->nr; ++*pos) {
		if (filter->ips[*pos] != (*pos ? filter->ips[*pos - 1] : 0))
			return filter->ips[*pos];
	}
	return ULONG_MAX;
}

/* Zero at the end. */
static inline unsigned long poketrace_cursor_next(struct poketrace_cursor *cursor)
{
	for (;;) {
		unsigned long own = poketrace_entry_at(cursor->own, &cursor->own_pos);
		unsigned long base = poketrace_entry_at(cursor->base, &cursor->base_pos);
		unsigned long ip = min(own, base);

		if (ip == ULONG_MAX)
			return 0;
		cursor->own_pos += own == ip;
		cursor->base_pos += base == ip;
		if (own != base)
			return ip;
	}
}

#define poketrace_for_each_ip(ip, filter)					\
	for (struct poketrace_cursor __cursor = poketrace_cursor_on(filter);	\
	     (ip = poketrace_cursor_next(&__cursor));)

unsigned int poketrace_lower_bound(const unsigned long *ips, unsigned int nr, unsigned long ip);
bool poketrace_filter_has(const struct poketrace_filter *filter, unsigned long ip);

static inline bool poketrace_selects(struct poketrace_selection selection, unsigned long ip)
{
	return (!selection.filter || poketrace_filter_has(selection.filter, ip)) &&
	       (!selection.excluded || !poketrace_filter_has(selection.excluded, ip));
}

struct poketrace_filter *poketrace_filter_create(const unsigned long *ips, unsigned int nr,
						 const char *deferred, bool restricts);
struct poketrace_filter *poketrace_filter_edit(struct poketrace_filter *from,
					       const unsigned long *ips, unsigned int nr,
					       bool remove);
struct poketrace_filter *poketrace_filter_get(struct poketrace_filter *filter);
void poketrace_filter_put(struct poketrace_filter *filter);
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter,
			      bool has_readers);
void poketrace_filters_forget(unsigned long start, unsigned long end);

#endif /* _POKETRACE_FILTER_H */
