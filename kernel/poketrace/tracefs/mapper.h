/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_MAPPER_H
#define _POKETRACE_TRACEFS_MAPPER_H

#include "../filter/draft.h"
#include "../sync/deferred_free.h"

/* One function that has a command. It stays when its module goes, until it is removed. */
struct poketrace_probe_site {
	unsigned long ip;
	/* The command's own, through the ftrace_func_mapper_*() calls. */
	void *data;
	/* From the end of the command's ->init() until shortly before its ->free(). */
	bool armed;
};

/* Sorted by address, and never changed. Callbacks read it with preemption off. */
struct poketrace_probe_table {
	struct poketrace_deferred_free deferred_free;
	unsigned int nr;
	struct poketrace_probe_site *sites[] __counted_by(nr);
};

/* What a command takes for a map of its own is the table of its probe. */
struct ftrace_func_mapper {
	struct poketrace_probe_table __rcu *table;
};

/* The one that allocate_ftrace_func_mapper() hands out. Set around a command's ->init(). */
extern struct ftrace_func_mapper *poketrace_offered_mapper;

static inline struct poketrace_probe_table *poketrace_table_of(struct ftrace_func_mapper *mapper)
{
	return rcu_dereference_raw(mapper->table);
}

struct poketrace_probe_site *poketrace_table_find(const struct poketrace_probe_table *table,
						  unsigned long ip);
struct poketrace_probe_table *poketrace_table_with(const struct poketrace_probe_table *table,
						   const struct poketrace_ips *added);
struct poketrace_probe_table *poketrace_table_without(const struct poketrace_probe_table *table,
						      const struct poketrace_ips *removed);
void poketrace_table_free(struct poketrace_probe_table *table,
			  const struct poketrace_probe_table *kept);
void poketrace_table_free_later(struct poketrace_probe_table *table);

#endif /* _POKETRACE_TRACEFS_MAPPER_H */
