// SPDX-License-Identifier: GPL-2.0
/*
 * From a site to a function probe's data. Probes look it up with preemption off,
 * and change it under the probe lock.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "../reclaim.h"
#include "mapper.h"
#include "trace.h"

struct ftrace_func_mapper {
	DECLARE_HASHTABLE(table, 9);
};

struct mapping {
	struct hlist_node node;
	struct poketrace_grave grave;
	unsigned long ip;
	void *data;
};

static HLIST_HEAD(reserved);

static struct mapping *take_reserved(void)
{
	struct mapping *mapping = hlist_entry_safe(reserved.first, struct mapping, node);

	if (mapping)
		hlist_del(&mapping->node);
	return mapping;
}

int poketrace_mapper_reserve(unsigned int nr)
{
	while (!hlist_empty(&reserved))
		kfree(take_reserved());
	while (nr--) {
		struct mapping *mapping = kmalloc(sizeof(*mapping), GFP_KERNEL);

		if (!mapping)
			return -ENOMEM;
		hlist_add_head(&mapping->node, &reserved);
	}
	return 0;
}

struct ftrace_func_mapper *allocate_ftrace_func_mapper(void)
{
	return kzalloc(sizeof(struct ftrace_func_mapper), GFP_KERNEL);
}

static struct mapping *find_mapping(struct ftrace_func_mapper *mapper, unsigned long ip)
{
	struct mapping *mapping;

	hash_for_each_possible_rcu_notrace(mapper->table, mapping, node, ip) {
		if (mapping->ip == ip)
			return mapping;
	}
	return NULL;
}

void **ftrace_func_mapper_find_ip(struct ftrace_func_mapper *mapper, unsigned long ip)
{
	struct mapping *mapping = find_mapping(mapper, ip);

	return mapping ? &mapping->data : NULL;
}

/* An entry that an unloaded module left at @ip is hidden, and freed with the mapper. */
int ftrace_func_mapper_add_ip(struct ftrace_func_mapper *mapper, unsigned long ip, void *data)
{
	struct mapping *mapping = take_reserved() ?: kmalloc(sizeof(*mapping), GFP_KERNEL);

	if (!mapping)
		return -ENOMEM;
	mapping->ip = ip;
	mapping->data = data;
	hash_add_rcu(mapper->table, &mapping->node, ip);
	return 0;
}

static void release_mapping(struct poketrace_grave *grave)
{
	kfree(container_of(grave, struct mapping, grave));
}

void *ftrace_func_mapper_remove_ip(struct ftrace_func_mapper *mapper, unsigned long ip)
{
	struct mapping *mapping = find_mapping(mapper, ip);
	void *data;

	if (!mapping)
		return NULL;
	data = mapping->data;
	hash_del_rcu(&mapping->node);
	/* Lookups of other sites may be passing through it. */
	poketrace_bury(&mapping->grave, release_mapping);
	return data;
}

/* The probe is no longer called. */
void free_ftrace_func_mapper(struct ftrace_func_mapper *mapper, ftrace_mapper_func free_func)
{
	struct hlist_node *next;
	struct mapping *mapping;
	int bucket;

	if (!mapper)
		return;
	hash_for_each_safe(mapper->table, bucket, next, mapping, node) {
		if (free_func)
			free_func(mapping->data);
		kfree(mapping);
	}
	kfree(mapper);
}
