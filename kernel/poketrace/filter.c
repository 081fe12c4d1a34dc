// SPDX-License-Identifier: GPL-2.0
/* Published sets of sites. */
#include <linux/kprobes.h>
#include <linux/poketrace_arch.h>
#include <linux/slab.h>

#include "filter.h"

/* The most differences from a base. Each edit copies them, and the one too many all sites. */
#define MAX_DIFFERENCES	128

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

/* The graph tracer may ask with the MMU off. A set that is out of reach then has no site. */
bool poketrace_filter_has(const struct poketrace_filter *filter, unsigned long ip)
{
	bool found = false;

	for (; filter; filter = filter->base) {
		unsigned int i;

		if (!poketrace_arch_can_read(filter->ips))
			return false;
		i = poketrace_lower_bound(filter->ips, filter->nr, ip);
		found ^= i < filter->nr && READ_ONCE(filter->ips[i]) == ip;
	}
	return found;
}
NOKPROBE_SYMBOL(poketrace_filter_has);

/* Callers only test the result for NULL. */
struct ftrace_func_entry *ftrace_lookup_ip(struct ftrace_hash *hash, unsigned long ip)
{
	static struct ftrace_func_entry present;

	return poketrace_filter_has(poketrace_filter_of(hash), ip) ? &present : NULL;
}

/* With room for @room sites and none yet. */
static struct poketrace_filter *allocate(unsigned int room, const char *deferred)
{
	size_t deferred_size = deferred && *deferred ? strlen(deferred) + 1 : 0;
	size_t size = room * sizeof(unsigned long) + deferred_size;
	struct poketrace_filter *filter __free(kfree) = kzalloc(sizeof(*filter), GFP_KERNEL);

	lockdep_assert_held(&ftrace_lock);
	if (!filter)
		return NULL;
	filter->ips = kvmalloc(size, GFP_KERNEL);
	if (!filter->ips)
		return NULL;
	filter->refs = 1;
	if (deferred_size)
		filter->deferred = memcpy(filter->ips + room, deferred, deferred_size);
	list_add(&filter->link, &poketrace_filters);
	return no_free_ptr(filter);
}

static void set_count(struct poketrace_filter *filter, unsigned long count)
{
	/* First the flag: an empty filter would mean every function. */
	if (!count)
		WRITE_ONCE(filter->hash.flags, FTRACE_HASH_FL_MOD);
	WRITE_ONCE(filter->hash.count, count);
}

/* Returns NULL for the empty set, which so owns no memory, or an error pointer. */
struct poketrace_filter *poketrace_filter_create(const unsigned long *ips, unsigned int nr,
						 const char *deferred, bool restricts)
{
	struct poketrace_filter *filter;

	if (!nr && !(deferred && *deferred) && !restricts)
		return NULL;
	filter = allocate(nr, deferred);
	if (!filter)
		return ERR_PTR(-ENOMEM);
	memcpy(filter->ips, ips, nr * sizeof(*ips));
	filter->nr = nr;
	set_count(filter, nr);
	return filter;
}

/* Fills @filter with the sites that either @cursor or @ips has, but not both. */
static void fill_difference(struct poketrace_filter *filter, struct poketrace_cursor cursor,
			    const unsigned long *ips, unsigned int nr)
{
	const unsigned long *end = ips + nr;
	unsigned long ip;

	while ((ip = poketrace_cursor_next(&cursor))) {
		while (ips < end && *ips < ip)
			filter->ips[filter->nr++] = *ips++;
		if (ips < end && *ips == ip)
			ips++;
		else
			filter->ips[filter->nr++] = ip;
	}
	while (ips < end)
		filter->ips[filter->nr++] = *ips++;
}

/*
 * Like poketrace_filter_create(), for @from with the sorted @ips added or, if @remove,
 * taken out. Each must make a difference. A small edit of a large filter shares its
 * sites, so that building a filter one site at a time is not quadratic.
 */
struct poketrace_filter *poketrace_filter_edit(struct poketrace_filter *from,
					       const unsigned long *ips, unsigned int nr,
					       bool remove)
{
	struct poketrace_cursor cursor = poketrace_cursor_on(from);
	struct poketrace_filter *base, *filter;
	unsigned int count, differences;

	if (!from)
		return poketrace_filter_create(ips, nr, NULL, false);
	count = remove ? from->hash.count - nr : from->hash.count + nr;
	if (!count && !from->deferred)
		return NULL;

	differences = nr + (from->base ? from->nr : 0);
	/* A base must not look like a filter that still waits for a module. */
	if (count > MAX_DIFFERENCES && differences <= MAX_DIFFERENCES && !from->deferred) {
		base = from->base ?: from;
		cursor = (struct poketrace_cursor) { .own = from->base ? from : NULL };
	} else {
		base = NULL;
	}

	filter = allocate(base ? differences : count, from->deferred);
	if (!filter)
		return ERR_PTR(-ENOMEM);
	filter->base = poketrace_filter_get(base);
	fill_difference(filter, cursor, ips, nr);
	set_count(filter, count);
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
	struct poketrace_filter *filter = container_of(grave, struct poketrace_filter, grave);

	poketrace_filter_put(filter->base);
	kvfree(filter->ips);
	kfree(filter);
}

void poketrace_filter_put(struct poketrace_filter *filter)
{
	size_t bytes;

	lockdep_assert_held(&ftrace_lock);
	if (!filter || --filter->refs)
		return;
	list_del(&filter->link);
	if (!filter->has_readers) {
		release_filter(&filter->grave);
		return;
	}

	bytes = sizeof(*filter) + filter->nr * sizeof(long) + strlen(filter->deferred ?: "");
	/* Its base stays too, and is shared by about this many. */
	if (filter->base)
		bytes += filter->base->nr * sizeof(long) * 2 / MAX_DIFFERENCES;
	poketrace_bury(&filter->grave, release_filter, bytes);
}

/*
 * @slot takes a reference on @filter, and drops the one that it had. @has_readers
 * says that callbacks read the slot, with preemption off and no lock.
 */
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter,
			      bool has_readers)
{
	struct ftrace_hash *hash = poketrace_filter_hash(poketrace_filter_get(filter));
	struct poketrace_filter *old;

	old = poketrace_filter_of(rcu_replace_pointer(*slot, hash, lockdep_is_held(&ftrace_lock)));
	if (old)
		old->has_readers |= has_readers;
	poketrace_filter_put(old);
}

static unsigned int count_range(const struct poketrace_filter *filter, unsigned long start,
				unsigned long end)
{
	struct poketrace_cursor cursor = poketrace_cursor_on(filter);
	unsigned int nr = 0;
	unsigned long ip;

	cursor.own_pos = poketrace_lower_bound(filter->ips, filter->nr, start);
	if (filter->base)
		cursor.base_pos = poketrace_lower_bound(filter->base->ips, filter->base->nr, start);
	while ((ip = poketrace_cursor_next(&cursor)) && ip < end)
		nr++;
	return nr;
}

static void blank_range(struct poketrace_filter *filter, unsigned long start, unsigned long end)
{
	unsigned int i = poketrace_lower_bound(filter->ips, filter->nr, start);
	unsigned long before = i ? filter->ips[i - 1] : 0;

	for (; i < filter->nr && filter->ips[i] < end; i++)
		WRITE_ONCE(filter->ips[i], before);
}

/* Needs no memory. A module loaded later at the same address inherits nothing. */
void poketrace_filters_forget(unsigned long start, unsigned long end)
{
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	/* All counts first: a filter's count depends on its base's sites. */
	list_for_each_entry(filter, &poketrace_filters, link)
		set_count(filter, filter->hash.count - count_range(filter, start, end));
	list_for_each_entry(filter, &poketrace_filters, link)
		blank_range(filter, start, end);
}
