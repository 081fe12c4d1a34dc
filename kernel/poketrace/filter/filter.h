/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A filter is a shared set of sites, and NULL is the empty one. An edit makes a new
 * filter. The only change to an existing one is that it loses the sites of a text
 * that goes away.
 */
#ifndef _POKETRACE_FILTER_H
#define _POKETRACE_FILTER_H

#include "../sync/lock.h"
#include "waiting.h"

struct poketrace_filter;

/* The sites that an ops asks for: those in @filter, or all if it is NULL, less @excluded. */
struct poketrace_selection {
	struct poketrace_filter *filter;
	struct poketrace_filter *excluded;
};

extern const struct poketrace_selection poketrace_select_nothing;

/* A filter starts with the struct ftrace_hash that code outside the engine sees. */
static inline struct poketrace_filter *poketrace_filter_of(struct ftrace_hash *hash)
{
	return (struct poketrace_filter *)hash;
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

/* Goes through the sites of a filter in order. It starts zeroed, apart from @filter. */
struct poketrace_cursor {
	const struct poketrace_filter *filter;
	unsigned int pos;
	unsigned int base_pos;
};

/* Returns the address of the next site, or zero at the end. */
unsigned long poketrace_cursor_next(struct poketrace_cursor *cursor);

#define poketrace_for_each_ip(ip, set)					\
	for (struct poketrace_cursor __cursor = { .filter = (set) };	\
	     (ip = poketrace_cursor_next(&__cursor));)

unsigned int poketrace_lower_bound(const unsigned long *ips, unsigned int nr, unsigned long ip);
bool poketrace_filter_has(const struct poketrace_filter *filter, unsigned long ip);

static inline bool poketrace_selects(struct poketrace_selection selection, unsigned long ip)
{
	return (!selection.filter || poketrace_filter_has(selection.filter, ip)) &&
	       (!selection.excluded || !poketrace_filter_has(selection.excluded, ip));
}

/* The rest need ftrace_lock. */
struct poketrace_filter *poketrace_filter_create(const unsigned long *ips, unsigned int nr,
						 const struct poketrace_waiting *waiting,
						 bool empty_means_none);
struct poketrace_filter *poketrace_filter_edit(struct poketrace_filter *from,
					       const unsigned long *ips, unsigned int nr,
					       bool remove);
void poketrace_filter_put(struct poketrace_filter *filter);
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter,
			      bool has_readers);
void poketrace_filters_forget(unsigned long start, unsigned long end);
void poketrace_filters_disown(struct module *mod);

/* For these three, @filter must not be NULL. */
unsigned int poketrace_filter_count(const struct poketrace_filter *filter);
const struct poketrace_waiting *poketrace_filter_waiting(const struct poketrace_filter *filter);
void poketrace_filter_set_owner(struct poketrace_filter *filter, struct ftrace_ops *owner);

typedef void (*poketrace_filter_visit_t)(struct poketrace_filter *filter, struct ftrace_ops *owner);

void poketrace_visit_waiting_filters(poketrace_filter_visit_t visit);

#endif /* _POKETRACE_FILTER_H */
