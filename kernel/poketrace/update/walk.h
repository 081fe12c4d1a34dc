/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_WALK_H
#define _POKETRACE_WALK_H

#include "../filter/draft.h"
#include "../sites/site.h"

/**
 * struct poketrace_scope - the sites that a change can affect
 * @from: what was selected. Only sites in one of @from and @to are visited, not in both.
 * @to: what is to be selected
 * @changed: if set, @from and @to differ in no other sites, unless one selects all
 * @text: if set, all of its sites are visited instead
 * @targets: if set, the sites of this list of struct poketrace_target are visited instead
 * @is_uniform: what becomes of a site does not depend on its address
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

/* For @nr sites in a row. There are several only in a uniform scope, and they are alike. */
typedef int (*poketrace_visit_t)(struct poketrace_scope *scope, struct poketrace_text *text,
				 struct poketrace_site *site, unsigned int nr);

int poketrace_walk(struct poketrace_scope *scope, poketrace_visit_t visit);

#endif /* _POKETRACE_WALK_H */
