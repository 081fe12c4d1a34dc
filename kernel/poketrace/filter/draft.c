// SPDX-License-Identifier: GPL-2.0
/* Sets of sites while they are edited. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "../sites/site.h"
#include "draft.h"

static int make_room(struct poketrace_ips *set, unsigned int nr)
{
	unsigned int room = max3(nr, 2 * set->room, 8U);
	unsigned long *ips;

	if (nr <= set->room)
		return 0;
	ips = kvmalloc_array(room, sizeof(*ips), GFP_KERNEL);
	if (!ips)
		return -ENOMEM;
	memcpy(ips, set->ips, set->nr * sizeof(*ips));
	kvfree(set->ips);
	set->ips = ips;
	set->room = room;
	return 0;
}

int poketrace_ips_append(struct poketrace_ips *set, unsigned long ip)
{
	int err = make_room(set, set->nr + 1);

	if (!err)
		set->ips[set->nr++] = ip;
	return err;
}

int poketrace_ips_copy(struct poketrace_ips *set, const struct poketrace_ips *from)
{
	int err = make_room(set, from->nr);

	if (!err) {
		memcpy(set->ips, from->ips, from->nr * sizeof(*from->ips));
		set->nr = from->nr;
	}
	return err;
}

int poketrace_compare_ips(const void *a, const void *b)
{
	unsigned long left = *(const unsigned long *)a, right = *(const unsigned long *)b;

	return (left > right) - (left < right);
}

/* The addresses are often in order already. Check that first, since sort() would be no quicker. */
void poketrace_sort_ips(unsigned long *ips, unsigned int nr)
{
	for (unsigned int i = 1; i < nr; i++) {
		if (ips[i] < ips[i - 1]) {
			sort(ips, nr, sizeof(*ips), poketrace_compare_ips, NULL);
			return;
		}
	}
}

/* Sorts a set that was appended to in any order, and drops the repeats. */
void poketrace_ips_tidy(struct poketrace_ips *set)
{
	unsigned int kept = 0;

	poketrace_sort_ips(set->ips, set->nr);
	for (unsigned int i = 0; i < set->nr; i++) {
		if (!kept || set->ips[i] != set->ips[kept - 1])
			set->ips[kept++] = set->ips[i];
	}
	set->nr = kept;
}

void poketrace_ips_free(struct poketrace_ips *set)
{
	kvfree(set->ips);
	*set = (struct poketrace_ips) {};
}

int poketrace_draft_copy(struct poketrace_draft *draft, const struct poketrace_filter *filter)
{
	unsigned long ip;

	lockdep_assert_held(&ftrace_lock);
	*draft = (struct poketrace_draft) { .generation = poketrace_texts_generation };
	poketrace_waiting_init(&draft->waiting);
	if (!filter)
		return 0;

	if (make_room(&draft->sites, poketrace_filter_count(filter) + 1))
		return -ENOMEM;
	poketrace_for_each_ip(ip, filter)
		draft->sites.ips[draft->sites.nr++] = ip;

	if (poketrace_waiting_copy(&draft->waiting, poketrace_filter_waiting(filter))) {
		poketrace_draft_free(draft);
		return -ENOMEM;
	}
	draft->empty_means_none = !draft->sites.nr && !poketrace_is_waiting(&draft->waiting);
	return 0;
}

/* Keeps in @change only the sites that @set has or, if @present is false, those that it lacks. */
static void narrow(struct poketrace_ips *change, const struct poketrace_ips *set, bool present)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < change->nr; i++) {
		unsigned int at = poketrace_lower_bound(set->ips, set->nr, change->ips[i]);

		if ((at < set->nr && set->ips[at] == change->ips[i]) == present)
			change->ips[kept++] = change->ips[i];
	}
	change->nr = kept;
}

/* Adds the sites of @change to @draft, and leaves in @change only those that were new. */
int poketrace_draft_add(struct poketrace_draft *draft, struct poketrace_ips *change)
{
	struct poketrace_ips *set = &draft->sites;
	unsigned int old, new;

	narrow(change, set, false);
	if (make_room(set, set->nr + change->nr))
		return -ENOMEM;

	/* Merge from the top down, in place. */
	for (old = set->nr, new = change->nr; new;) {
		unsigned long *slot = &set->ips[old + new - 1];

		if (old && set->ips[old - 1] > change->ips[new - 1])
			*slot = set->ips[--old];
		else
			*slot = change->ips[--new];
	}
	set->nr += change->nr;
	if (change->nr)
		draft->empty_means_none = false;
	return 0;
}

/* Removes the sites of @change from @draft, and leaves in @change only those that it had. */
void poketrace_draft_remove(struct poketrace_draft *draft, struct poketrace_ips *change)
{
	struct poketrace_ips *set = &draft->sites;
	unsigned int kept, gone = 0;

	narrow(change, set, true);
	if (!change->nr)
		return;

	kept = poketrace_lower_bound(set->ips, set->nr, change->ips[0]);
	for (unsigned int i = kept; i < set->nr; i++) {
		if (gone < change->nr && set->ips[i] == change->ips[gone])
			gone++;
		else
			set->ips[kept++] = set->ips[i];
	}
	set->nr = kept;
}

/*
 * Drops the sites of texts that have gone. While a file kept the draft open, a module may have been
 * unloaded, and another loaded at the same address.
 */
void poketrace_draft_refresh(struct poketrace_draft *draft)
{
	struct poketrace_ips *set = &draft->sites;
	struct poketrace_text *text;
	unsigned int kept = 0;

	if (draft->generation == poketrace_texts_generation)
		return;
	for (unsigned int i = 0; i < set->nr; i++) {
		if (poketrace_site_at(set->ips[i], &text) && text->generation <= draft->generation)
			set->ips[kept++] = set->ips[i];
	}
	if (set->nr && !kept)
		draft->empty_means_none = true;
	draft->generation = poketrace_texts_generation;
	set->nr = kept;
}

/*
 * Makes a filter of @draft, and returns it as poketrace_filter_create() does. @empty_is_all is
 * false for a notrace set, which excludes nothing when it is empty.
 */
struct poketrace_filter *poketrace_draft_seal(struct poketrace_draft *draft, bool empty_is_all)
{
	poketrace_draft_refresh(draft);
	return poketrace_filter_create(draft->sites.ips, draft->sites.nr, &draft->waiting,
				       draft->empty_means_none && empty_is_all);
}

void poketrace_draft_free(struct poketrace_draft *draft)
{
	poketrace_ips_free(&draft->sites);
	poketrace_waiting_free(&draft->waiting);
}
