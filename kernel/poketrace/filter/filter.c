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

/*
 * The most sites in which a filter may differ from its base. Each edit copies the differences, and
 * an edit that would exceed this copies all sites into a filter with no base.
 */
#define MAX_DIFFERENCES	128

/**
 * struct poketrace_filter - a shared set of sites
 * @hash: what code outside the engine sees. FTRACE_HASH_FL_MOD marks a filter
 *	that restricts tracing even when it has no site: it waits for a module,
 *	or its sites went away with one.
 * @link: in the list of all filters
 * @deferred_free: puts off the free until readers that hold no lock are done
 * @has_readers: callbacks may be reading the filter with no lock
 * @refs: the reference count, under ftrace_lock
 * @waiting: its patterns for modules that are not loaded; under ftrace_lock
 * @owner: the ops whose filter or notrace set this was last published as
 * @base: if set, @ips has only the sites in which this set differs from that one. A filter
 *	that serves as a base has no base of its own.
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

/*
 * The graph tracer may call this with the MMU off. A filter whose array is in vmalloc space cannot
 * be read then, and counts as not having the site.
 */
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

/*
 * A filter has no buckets and no entries. Callers that pass one only test the result for NULL, so
 * they get a dummy entry. The real hashes of filter/hash.c are searched as usual.
 */
struct ftrace_func_entry *ftrace_lookup_ip(struct ftrace_hash *hash, unsigned long ip)
{
	static struct ftrace_func_entry present;

	if (IS_ENABLED(CONFIG_HAVE_SINGLE_FTRACE_DIRECT_OPS) && hash && unlikely(hash->buckets))
		return poketrace_hash_find(hash, ip);
	return poketrace_filter_has(poketrace_filter_of(hash), ip) ? &present : NULL;
}

/*
 * Moves *@pos past the entries of sites that went away, and returns the entry there, or ULONG_MAX
 * at the end.
 */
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

/*
 * Forgets the owner of each filter whose ops is in @mod, which is being unloaded. If the module has
 * leaked a filter with a waiting pattern, a later load would otherwise use the freed ops.
 */
void poketrace_filters_disown(struct module *mod)
{
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry(filter, &filters, link) {
		if (within_module((unsigned long)filter->owner, mod))
			filter->owner = NULL;
	}
}

/*
 * Calls @visit for each filter that has a pattern waiting for a module. @visit may replace the
 * filter. The new one goes to the head of the list, so this loop does not come to it.
 */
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

/* Returns an empty filter with room for @room sites, or NULL. */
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
	/* Set the flag first. Without it, a reader takes a count of zero to mean every function. */
	if (!count)
		WRITE_ONCE(filter->hash.flags, FTRACE_HASH_FL_MOD);
	WRITE_ONCE(filter->hash.count, count);
}

/*
 * Returns the new filter or an error pointer. For the empty set it returns NULL, so that an ops
 * with an empty filter has nothing to free.
 */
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

/*
 * Fills @filter with the symmetric difference of @from, @from_base and @ips: the sites that are in
 * one of the three, or in all.
 */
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
 * Like poketrace_filter_create(), for @from with the sorted @ips added or, if @remove, taken out.
 * None that is added may be in @from, and all that are taken out must be. A small edit of a large
 * filter shares its sites, so that building a filter one site at a time is not quadratic.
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
	/*
	 * A filter with waiting patterns cannot be a base. It would stay in the list of filters
	 * after it was replaced, and a module's load would publish it again.
	 */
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
	/*
	 * The filter also keeps its base alive, which some MAX_DIFFERENCES / 2 filters share. Count
	 * its share of that memory.
	 */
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

/*
 * Removes the sites from @start to @end from every filter, so that a module which is loaded there
 * later inherits nothing. This works in place, and needs no memory.
 */
void poketrace_filters_forget(unsigned long start, unsigned long end)
{
	struct poketrace_filter *filter;

	lockdep_assert_held(&ftrace_lock);
	/* Update all counts before blanking anything, since a count depends on the base's sites. */
	list_for_each_entry(filter, &filters, link)
		set_count(filter, filter->hash.count - count_range(filter, start, end));
	list_for_each_entry(filter, &filters, link)
		blank_range(filter, start, end);
}
