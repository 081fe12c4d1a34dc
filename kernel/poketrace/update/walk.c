// SPDX-License-Identifier: GPL-2.0
/* Visiting only the sites that a change can affect. */
#include <linux/sched.h>

#include "../plan/target.h"
#include "walk.h"

/* A text is walked in stretches of this many sites, which is one batch of update/route.c. */
#define STRETCH	256U
#define NEAR	8

static int walk_stretch(struct poketrace_scope *scope, struct poketrace_text *text,
			unsigned int first, poketrace_visit_t visit)
{
	struct poketrace_site *end = text->sites + min(first + STRETCH, text->nr_sites);
	unsigned int nr;
	int err = 0;

	for (struct poketrace_site *site = text->sites + first; !err && site < end; site += nr) {
		nr = scope->is_uniform ? poketrace_count_alike(site, end) : 1;
		err = visit(scope, text, site, nr);
	}
	cond_resched();
	return err;
}

static int walk_text(struct poketrace_scope *scope, struct poketrace_text *text,
		     poketrace_visit_t visit, bool backwards)
{
	unsigned int nr = DIV_ROUND_UP(text->nr_sites, STRETCH);
	int err = 0;

	for (unsigned int i = 0; !err && i < nr; i++)
		err = walk_stretch(scope, text, (backwards ? nr - 1 - i : i) * STRETCH, visit);
	return err;
}

/* The site that a walk visited last. */
struct place {
	struct poketrace_text *text;
	struct poketrace_site *site;
};

/*
 * Returns the site at @ip. In a large set, that is usually one of the few after the site visited
 * last, so try those before a search.
 */
static struct poketrace_site *site_after(struct place *last, unsigned long ip)
{
	if (last->site) {
		struct poketrace_site *site = last->site;
		struct poketrace_site *end = min(site + NEAR, poketrace_sites_end(last->text));

		while (++site < end) {
			if (poketrace_site_ip(last->text, site) == ip)
				return site;
		}
	}
	return poketrace_site_at(ip, &last->text);
}

static int visit_ip(struct poketrace_scope *scope, struct place *last, unsigned long ip,
		    poketrace_visit_t visit)
{
	last->site = site_after(last, ip);
	cond_resched();
	return last->site ? visit(scope, last->text, last->site, 1) : 0;
}

static int walk_changed(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	struct place last = {};
	int err = 0;

	for (unsigned int i = 0; !err && i < scope->changed->nr; i++)
		err = visit_ip(scope, &last, scope->changed->ips[i], visit);
	return err;
}

static int walk_targets(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	struct poketrace_target *target;
	struct place last = {};

	list_for_each_entry(target, scope->targets, link) {
		int err = visit_ip(scope, &last, target->ip, visit);

		if (err)
			return err;
	}
	return 0;
}

struct cursor {
	struct poketrace_cursor at;
	unsigned long ip;
};

static void advance(struct cursor *cursor)
{
	cursor->ip = poketrace_cursor_next(&cursor->at) ?: ULONG_MAX;
}

static bool take(struct cursor *cursor, unsigned long ip)
{
	if (cursor->ip != ip)
		return false;
	advance(cursor);
	return true;
}

/*
 * Moves both cursors of @pair, a filter's and a notrace set's, past @ip. Returns whether the two
 * select that site.
 */
static bool take_selected(struct cursor *pair, unsigned long ip)
{
	bool included = take(&pair[0], ip) || !pair[0].at.filter;

	return !take(&pair[1], ip) && included;
}

/* Merges the four sorted sets, so each changed site is visited once, in order. */
static int walk_difference(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	struct cursor sets[] = {
		{ .at.filter = scope->from.filter },
		{ .at.filter = scope->from.excluded },
		{ .at.filter = scope->to.filter },
		{ .at.filter = scope->to.excluded },
	};
	struct place last = {};

	for (int i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].ip = ULONG_MAX;
		if (sets[i].at.filter)
			advance(&sets[i]);
	}

	for (;;) {
		unsigned long ip = min3(sets[0].ip, sets[1].ip, min(sets[2].ip, sets[3].ip));
		bool is_selected;
		int err;

		if (ip == ULONG_MAX)
			return 0;
		is_selected = take_selected(&sets[2], ip);
		if (is_selected == take_selected(&sets[0], ip))
			continue;
		if (is_selected)
			scope->selected = ip;
		err = visit_ip(scope, &last, ip, visit);
		if (err)
			return err;
	}
}

static int walk_texts(struct poketrace_scope *scope, poketrace_visit_t visit, bool modules)
{
	bool backwards = !modules && !scope->to.filter;
	struct poketrace_text *text;

	poketrace_for_each_text(text) {
		int err = !!text->mod == modules ? walk_text(scope, text, visit, backwards) : 0;

		if (err)
			return err;
	}
	return 0;
}

/* Stops at the first error of @visit, and returns that. */
int poketrace_walk(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	bool widens = !scope->to.filter;

	if (scope->text)
		return walk_text(scope, scope->text, visit, false);
	if (scope->targets)
		return walk_targets(scope, visit);
	if (!scope->from.filter == !scope->to.filter)
		return scope->changed ? walk_changed(scope, visit) : walk_difference(scope, visit);
	/*
	 * The selection changes to or from every function. The code that patches is near the start
	 * of vmlinux, and is slower while it is traced. So order the walk to make that code the
	 * last to gain a tracer, and the first to lose one.
	 */
	return walk_texts(scope, visit, widens) ?: walk_texts(scope, visit, !widens);
}
