// SPDX-License-Identifier: GPL-2.0
/* Published sets of sites. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/poketrace_arch.h>
#include <linux/slab.h>

#include "../sync/deferred_free.h"
#include "filter.h"
#include "hash.h"
#include "trace.h"

/* The most differences from a base. Each edit copies them, and the one too many all sites. */
#define MAX_DIFFERENCES	128

/**
 * struct poketrace_filter - a shared set of sites
 * @hash: what code outside the engine sees. FTRACE_HASH_FL_MOD marks a filter
 *	that restricts tracing even when it has no site: it waits for a module,
 *	or its sites went away with one.
 * @link: in the list of all filters
 * @deferred_free: for readers that hold no lock
 * @has_readers: there may be such readers
 * @refs: under ftrace_lock
 * @waiting: its patterns for modules that are not loaded; under ftrace_lock
 * @owner: the ops whose filter or notrace set this was last published as
 * @base: if set, @ips has only the sites in which this set differs from that one.
 *	A base has no base.
 * @nr: the length of @ips
 * @ips: sorted. A site that goes away becomes a copy of its predecessor, or
 *	zero, so a search that runs meanwhile still finds all the others.
 */
struct poketrace_filter {
	struct ftrace_hash hash;
	struct list_head link;
	struct poketrace_deferred_free deferred_free;
	bool has_readers;
	unsigned int refs;
	struct poketrace_waiting waiting;
	struct ftrace_ops *owner;
	struct poketrace_filter *base;
	unsigned int nr;
	unsigned long *ips;
};

static_assert(!offsetof(struct poketrace_filter, hash));

static LIST_HEAD(filters);

static struct poketrace_filter no_sites = {
	.hash.flags = FTRACE_HASH_FL_MOD,
	.refs = 1,
	.waiting.patterns = LIST_HEAD_INIT(no_sites.waiting.patterns),
};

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

/* Callers only test the result for NULL. A filter has no buckets. */
struct ftrace_func_entry *ftrace_lookup_ip(struct ftrace_hash *hash, unsigned long ip)
{
	static struct ftrace_func_entry present;

	if (IS_ENABLED(CONFIG_HAVE_SINGLE_FTRACE_DIRECT_OPS) && hash && unlikely(hash->buckets))
		return poketrace_hash_find(hash, ip);
	return poketrace_filter_has(poketrace_filter_of(hash), ip) ? &present : NULL;
}

/* The entry at *@pos, once that is past sites that went away; ULONG_MAX at the end. */
static __always_inline unsigned long entry_at(const struct poketrace_filter *filter,
					      unsigned int *pos)
{
	for (; filter && *pos < filter->nr; ++*pos) {
		if (filter->ips[*pos] != (*pos ? filter->ips[*pos - 1] : 0))
			return filter->ips[*pos];
	}
	return ULONG_MAX;
}

/* The next site that either the cursor's filter or @base lists, but not both. */
static __always_inline unsigned long next_site(struct poketrace_cursor *cursor,
					       const struct poketrace_filter *base)
{
	for (;;) {
		unsigned long own = entry_at(cursor->filter, &cursor->pos);
		unsigned long inherited = entry_at(base, &cursor->base_pos);
		unsigned long ip = min(own, inherited);

		if (ip == ULONG_MAX)
			return 0;
		cursor->pos += own == ip;
		cursor->base_pos += inherited == ip;
		if (own != inherited)
			return ip;
	}
}

unsigned long poketrace_cursor_next(struct poketrace_cursor *cursor)
{
	return cursor->filter ? next_site(cursor, cursor->filter->base) : 0;
}

unsigned int poketrace_filter_count(const struct poketrace_filter *filter)
{
	return filter->hash.count;
}

const struct poketrace_waiting *poketrace_filter_waiting(const struct poketrace_filter *filter)
{
	return &filter->waiting;
}

void poketrace_filter_set_owner(struct poketrace_filter *filter, struct ftrace_ops *owner)
{
	filter->owner = owner;
}

/* A module that leaks the filter of its ops must not have a waiting pattern lead there. */
void poketrace_filters_disown(struct module *mod)
{
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry(filter, &filters, link) {
		if (within_module((unsigned long)filter->owner, mod))
			filter->owner = NULL;
	}
}

/* @visit may replace the filter. Its successor goes to the head of the list, and is not met. */
void poketrace_visit_waiting_filters(poketrace_filter_visit_t visit)
{
	struct poketrace_filter *filter, *next;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry_safe(filter, next, &filters, link) {
		if (poketrace_is_waiting(&filter->waiting))
			visit(filter, filter->owner);
	}
}

static struct poketrace_filter *get_filter(struct poketrace_filter *filter)
{
	lockdep_assert_held(&ftrace_lock);
	if (filter)
		filter->refs++;
	return filter;
}

/* With room for @room sites and none yet. */
static struct poketrace_filter *allocate(unsigned int room, const struct poketrace_waiting *waiting)
{
	struct poketrace_filter *filter __free(kfree) = kzalloc_obj(*filter);

	lockdep_assert_held(&ftrace_lock);
	if (!filter)
		return NULL;
	poketrace_waiting_init(&filter->waiting);
	filter->ips = kvmalloc_array(room, sizeof(*filter->ips), GFP_KERNEL);
	if (!filter->ips || (waiting && poketrace_waiting_copy(&filter->waiting, waiting))) {
		kvfree(filter->ips);
		return NULL;
	}
	filter->refs = 1;
	list_add(&filter->link, &filters);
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
						 const struct poketrace_waiting *waiting,
						 bool empty_means_none)
{
	struct poketrace_filter *filter;

	if (!nr && !(waiting && poketrace_is_waiting(waiting)) && !empty_means_none)
		return NULL;
	filter = allocate(nr, waiting);
	if (!filter)
		return ERR_PTR(-ENOMEM);
	memcpy(filter->ips, ips, nr * sizeof(*ips));
	filter->nr = nr;
	set_count(filter, nr);
	return filter;
}

/* Fills @filter with the sites that an odd number of @from, @from_base and @ips list. */
static void fill_difference(struct poketrace_filter *filter, const struct poketrace_filter *from,
			    const struct poketrace_filter *from_base, const unsigned long *ips,
			    unsigned int nr)
{
	struct poketrace_cursor cursor = { .filter = from };
	const unsigned long *end = ips + nr;
	unsigned long ip;

	while ((ip = next_site(&cursor, from_base))) {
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
	unsigned int count, differences;
	struct poketrace_filter *filter;
	bool is_waiting, shares;

	if (!from)
		return poketrace_filter_create(ips, nr, NULL, false);
	count = remove ? from->hash.count - nr : from->hash.count + nr;
	is_waiting = poketrace_is_waiting(&from->waiting);
	if (!count && !is_waiting)
		return NULL;

	differences = nr + (from->base ? from->nr : 0);
	/* A base must not look like a filter that still waits for a module. */
	shares = count > MAX_DIFFERENCES && differences <= MAX_DIFFERENCES && !is_waiting;
	filter = allocate(shares ? differences : count, is_waiting ? &from->waiting : NULL);
	if (!filter)
		return ERR_PTR(-ENOMEM);

	if (shares) {
		filter->base = get_filter(from->base ?: from);
		fill_difference(filter, from->base ? from : NULL, NULL, ips, nr);
	} else {
		fill_difference(filter, from, from->base, ips, nr);
	}
	set_count(filter, count);
	return filter;
}

static void release_filter(struct poketrace_deferred_free *deferred)
{
	struct poketrace_filter *filter = container_of(deferred, typeof(*filter), deferred_free);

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
	poketrace_waiting_free(&filter->waiting);
	if (!filter->has_readers) {
		release_filter(&filter->deferred_free);
		return;
	}

	bytes = sizeof(*filter) + filter->nr * sizeof(long);
	/* Its base stays too, and is shared by about this many. */
	if (filter->base)
		bytes += filter->base->nr * sizeof(long) * 2 / MAX_DIFFERENCES;
	poketrace_defer_free(&filter->deferred_free, release_filter, bytes);
}

/*
 * @slot takes a reference on @filter, and drops the one that it had. @has_readers
 * says that callbacks read the slot, with preemption off and no lock.
 */
void poketrace_filter_install(struct ftrace_hash __rcu **slot, struct poketrace_filter *filter,
			      bool has_readers)
{
	struct ftrace_hash *hash = get_filter(filter) ? &filter->hash : NULL;
	struct poketrace_filter *old;

	old = poketrace_filter_of(rcu_replace_pointer(*slot, hash, lockdep_is_held(&ftrace_lock)));
	if (old)
		old->has_readers |= has_readers;
	poketrace_filter_put(old);
}

static unsigned int count_range(const struct poketrace_filter *filter, unsigned long start,
				unsigned long end)
{
	struct poketrace_cursor cursor = { .filter = filter };
	unsigned int nr = 0;
	unsigned long ip;

	cursor.pos = poketrace_lower_bound(filter->ips, filter->nr, start);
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
	list_for_each_entry(filter, &filters, link)
		set_count(filter, filter->hash.count - count_range(filter, start, end));
	list_for_each_entry(filter, &filters, link)
		blank_range(filter, start, end);
}
