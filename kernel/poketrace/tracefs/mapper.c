// SPDX-License-Identifier: GPL-2.0
/*
 * The functions of a probe, and a command's data for each. A probe makes room for
 * all of its functions before it tells the command of any, so the calls that the
 * command then makes allocate nothing and cannot fail half way.
 */
#include <linux/bsearch.h>
#include <linux/slab.h>

#include "mapper.h"
#include "trace.h"

struct ftrace_func_mapper *poketrace_offered_mapper;

static __always_inline int compare_site(const void *ip, const void *entry)
{
	return poketrace_compare_ips(ip, &(*(struct poketrace_probe_site * const *)entry)->ip);
}

/* A NULL @table is empty, here and below. */
struct poketrace_probe_site *poketrace_table_find(const struct poketrace_probe_table *table,
						  unsigned long ip)
{
	struct poketrace_probe_site **entry;

	if (!table)
		return NULL;
	entry = __inline_bsearch(&ip, table->sites, table->nr, sizeof(*entry), compare_site);
	return entry ? *entry : NULL;
}

static struct poketrace_probe_table *allocate_table(unsigned int nr)
{
	struct poketrace_probe_table *table = kvzalloc(struct_size(table, sites, nr), GFP_KERNEL);

	if (table)
		table->nr = nr;
	return table;
}

/*
 * Frees @table, and those of its sites that @kept does not share. No callback may still be reading
 * either.
 */
void poketrace_table_free(struct poketrace_probe_table *table,
			  const struct poketrace_probe_table *kept)
{
	for (unsigned int i = 0; table && i < table->nr; i++) {
		if (table->sites[i] && !poketrace_table_find(kept, table->sites[i]->ip))
			kfree(table->sites[i]);
	}
	kvfree(table);
}

static void release_table(struct poketrace_deferred_free *deferred)
{
	kvfree(container_of(deferred, struct poketrace_probe_table, deferred_free));
}

/* Frees a replaced table after a grace period. Its sites stay, since the new table shares them. */
void poketrace_table_free_later(struct poketrace_probe_table *table)
{
	if (table)
		poketrace_defer_free(&table->deferred_free, release_table,
				     struct_size(table, sites, table->nr));
}

/*
 * Returns a new table with the sites of @table, which it shares, and those of @added. Returns NULL
 * if there is no memory.
 */
struct poketrace_probe_table *poketrace_table_with(const struct poketrace_probe_table *table,
						   const struct poketrace_ips *added)
{
	unsigned int nr_old = table ? table->nr : 0, nr = nr_old, old = 0, new = 0;
	struct poketrace_probe_table *larger;

	for (unsigned int i = 0; i < added->nr; i++)
		nr += !poketrace_table_find(table, added->ips[i]);
	larger = allocate_table(nr);

	for (unsigned int i = 0; larger && i < nr; i++) {
		unsigned long ip = new < added->nr ? added->ips[new] : ULONG_MAX;

		if (old < nr_old && table->sites[old]->ip <= ip) {
			new += table->sites[old]->ip == ip;
			larger->sites[i] = table->sites[old++];
			continue;
		}
		larger->sites[i] = kzalloc_obj(*larger->sites[i]);
		if (!larger->sites[i]) {
			poketrace_table_free(larger, table);
			return NULL;
		}
		larger->sites[i]->ip = added->ips[new++];
	}
	return larger;
}

/* Returns a new table without @removed, all of which @table must have, or NULL without memory. */
struct poketrace_probe_table *poketrace_table_without(const struct poketrace_probe_table *table,
						      const struct poketrace_ips *removed)
{
	struct poketrace_probe_table *smaller = allocate_table(table->nr - removed->nr);
	unsigned int gone = 0;

	for (unsigned int i = 0; smaller && i < table->nr; i++) {
		if (gone < removed->nr && table->sites[i]->ip == removed->ips[gone])
			gone++;
		else
			smaller->sites[i - gone] = table->sites[i];
	}
	return smaller;
}

struct ftrace_func_mapper *allocate_ftrace_func_mapper(void)
{
	return poketrace_offered_mapper;
}

void **ftrace_func_mapper_find_ip(struct ftrace_func_mapper *mapper, unsigned long ip)
{
	struct poketrace_probe_site *site = poketrace_table_find(poketrace_table_of(mapper), ip);

	return site ? &site->data : NULL;
}

int ftrace_func_mapper_add_ip(struct ftrace_func_mapper *mapper, unsigned long ip, void *data)
{
	void **slot = ftrace_func_mapper_find_ip(mapper, ip);

	if (!slot)
		return -ENOENT;
	*slot = data;
	return 0;
}

void *ftrace_func_mapper_remove_ip(struct ftrace_func_mapper *mapper, unsigned long ip)
{
	void **slot = ftrace_func_mapper_find_ip(mapper, ip);

	return slot ? xchg(slot, NULL) : NULL;
}

/*
 * There is nothing to do. destroy_probe() has already had the command free its data for each site,
 * and frees the table itself.
 */
void free_ftrace_func_mapper(struct ftrace_func_mapper *mapper, ftrace_mapper_func free_func) { }
