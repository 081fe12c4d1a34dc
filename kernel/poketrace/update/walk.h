/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_WALK_H
#define _POKETRACE_WALK_H

#include "../filter/draft.h"
#include "../sites/site.h"

/**
 * struct poketrace_scope - the sites that a change can affect
 * @from: the old selection. The walk visits the sites that are in @from or @to, but not both.
 * @to: the new selection
 * @changed: if set, the only sites in which @from and @to differ. It is ignored if just one of
 *	the two has a filter.
 * @text: if set, all of its sites are visited instead
 * @targets: if set, the sites of this list of struct poketrace_target are visited instead
 * @is_uniform: a site's next chain depends only on its present one, and not on its address
 * @selected: a site that the walk has found in @to, which spares the visitor a search
 */
struct poketrace_scope {
	struct poketrace_selection from;
	struct poketrace_selection to;
	const struct poketrace_ips *changed;
	struct poketrace_text *text;
	const struct list_head *targets;
	bool is_uniform;
	unsigned long selected;
};

/*
 * Visits the @nr sites from @site on. @nr is above 1 only in a uniform scope, and the sites are
 * then alike; see poketrace_count_alike().
 */
typedef int (*poketrace_visit_t)(struct poketrace_scope *scope, struct poketrace_text *text,
				 struct poketrace_site *site, unsigned int nr);

int poketrace_walk(struct poketrace_scope *scope, poketrace_visit_t visit);

#endif /* _POKETRACE_WALK_H */
