// SPDX-License-Identifier: GPL-2.0
/* Published sets of sites. */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "filter.h"

LIST_HEAD(poketrace_filters);

static struct poketrace_filter no_sites = { .hash.flags = FTRACE_HASH_FL_MOD };
const struct poketrace_selection poketrace_select_nothing = { .filter = &no_sites };

/* The index of the first of @ips that is not below @ip. */
unsigned int poketrace_lower_bound(const unsigned long *ips, unsigned int nr, unsigned long ip)
{
	unsigned int low = 0;

	while (low < nr) {
		unsigned int middle = (low + nr) / 2;

		if (READ_ONCE(ips[middle]) < ip)
			low = middle + 1;
		else
			nr = middle;
	}
	return low;
}
NOKPROBE_SYMBOL(poketrace_lower_bound);

bool poketrace_filter_has(const struct poketrace_filter *filter, unsigned long ip)
{
	unsigned int i;

	if (!filter)
		return false;
	i = poketrace_lower_bound(filter->ips, filter->nr, ip);
	return i < filter->nr && READ_ONCE(filter->ips[i]) == ip;
}
NOKPROBE_SYMBOL(poketrace_filter_has);

/* Callers only test the result for NULL. */
struct ftrace_func_entry *ftrace_lookup_ip(struct ftrace_hash *hash, unsigned long ip)
{
	static struct ftrace_func_entry present;

	return poketrace_filter_has(poketrace_filter_of(hash), ip) ? &present : NULL;
}

/* Returns NULL for the empty set, which so owns no memory, or an error pointer. */
struct poketrace_filter *poketrace_filter_create(const unsigned long *ips, unsigned int nr,
						 const char *deferred, bool restricts)
{
	size_t size = struct_size_t(struct poketrace_filter, ips, nr);
	size_t deferred_size = deferred && *deferred ? strlen(deferred) + 1 : 0;
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	if (!nr && !deferred_size && !restricts)
		return NULL;

	filter = kvmalloc(size + deferred_size, GFP_KERNEL);
	if (!filter)
		return ERR_PTR(-ENOMEM);

	*filter = (struct poketrace_filter) {
		.hash.count = nr,
		.hash.flags = nr ? 0 : FTRACE_HASH_FL_MOD,
		.refs = 1,
		.nr = nr,
	};
	memcpy(filter->ips, ips, nr * sizeof(*ips));
	if (deferred_size)
		filter->deferred = memcpy((void *)filter + size, deferred, deferred_size);
	list_add(&filter->link, &poketrace_filters);
	return filter;
}

struct poketrace_filter *poketrace_filter_get(struct poketrace_filter *filter)
{
	lockdep_assert_held(&ftrace_lock);
	if (filter)
		filter->refs++;
	return filter;
}

static void release_filter(struct poketrace_grave *grave)
{
	kvfree(container_of(grave, struct poketrace_filter, grave));
}

void poketrace_filter_put(struct poketrace_filter *filter)
{
	lockdep_assert_held(&ftrace_lock);
	if (!filter || --filter->refs)
		return;
	list_del(&filter->link);
	poketrace_bury(&filter->grave, release_filter);
}

/* @slot takes a reference on @filter, and drops the one that it had. */
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter)
{
	struct ftrace_hash *hash = poketrace_filter_hash(poketrace_filter_get(filter));

	/* Pairs with callbacks that read the slot with preemption off. */
	hash = rcu_replace_pointer(*slot, hash, lockdep_is_held(&ftrace_lock));
	poketrace_filter_put(poketrace_filter_of(hash));
}

static void forget_range(struct poketrace_filter *filter, unsigned long start, unsigned long end)
{
	unsigned int i = poketrace_lower_bound(filter->ips, filter->nr, start);
	unsigned long before = i ? filter->ips[i - 1] : 0;
	unsigned long last = before;

	for (; i < filter->nr && filter->ips[i] < end; i++) {
		if (filter->ips[i] != last) {
			last = filter->ips[i];
			/* First the flag: an empty filter would mean every function. */
			if (filter->hash.count == 1)
				WRITE_ONCE(filter->hash.flags, FTRACE_HASH_FL_MOD);
			filter->hash.count--;
		}
		WRITE_ONCE(filter->ips[i], before);
	}
}

/* Needs no memory. A module loaded later at the same address inherits nothing. */
void poketrace_filters_forget(unsigned long start, unsigned long end)
{
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry(filter, &poketrace_filters, link)
		forget_range(filter, start, end);
}
