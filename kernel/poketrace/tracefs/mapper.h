/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_MAPPER_H
#define _POKETRACE_TRACEFS_MAPPER_H

#include "../filter/draft.h"
#include "../sync/deferred_free.h"

/*
 * One function that has a command. If the function's module is unloaded, this stays until the user
 * removes the command.
 */
struct poketrace_probe_site {
	unsigned long ip;
	/* The command's data for this function, which it keeps through ftrace_func_mapper_*(). */
	void *data;
	/* The command may run: its ->init() has returned, and its ->free() is not yet due. */
	bool armed;
};

/*
 * The functions of one probe, sorted by address. A table is replaced and never changed, because
 * callbacks read it with only preemption off.
 */
struct poketrace_probe_table {
	struct poketrace_deferred_free deferred_free;
	unsigned int nr;
	struct poketrace_probe_site *sites[] __counted_by(nr);
};

/*
 * A command allocates a mapper to keep its data for each function. Here the mapper is not a
 * separate map, but the table that the command's probe has anyway.
 */
struct ftrace_func_mapper {
	struct poketrace_probe_table __rcu *table;
};

/*
 * The mapper that allocate_ftrace_func_mapper() returns. arm() sets it around the calls of a
 * command's ->init(), under poketrace_probe_lock.
 */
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
