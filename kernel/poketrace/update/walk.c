// SPDX-License-Identifier: GPL-2.0
/* Visiting only the sites that a change can affect. */
#include <linux/sched.h>

#include "../plan/target.h"
#include "walk.h"

static int walk_text(struct poketrace_scope *scope, struct poketrace_text *text,
		     poketrace_visit_t visit)
{
	struct poketrace_site *site;

	poketrace_for_each_site(site, text) {
		int err = visit(scope, text, site);

		if (err)
			return err;
		if ((site - text->sites) % 256 == 255)
			cond_resched();
	}
	return 0;
}

static int visit_ip(struct poketrace_scope *scope, unsigned long ip, poketrace_visit_t visit)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(ip, &text);

	cond_resched();
	return site ? visit(scope, text, site) : 0;
}

static int walk_changed(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < scope->changed->nr; i++)
		err = visit_ip(scope, scope->changed->ips[i], visit);
	return err;
}

static int walk_targets(struct poketrace_scope *scope, poketrace_visit_t visit)
{
	struct poketrace_target *target;

	list_for_each_entry(target, scope->targets, link) {
		int err = visit_ip(scope, target->ip, visit);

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

/* @pair is a filter and a notrace set. */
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

	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		advance(&sets[i]);

	for (;;) {
		unsigned long ip = min3(sets[0].ip, sets[1].ip, min(sets[2].ip, sets[3].ip));
		int err;

		if (ip == ULONG_MAX)
			return 0;
		if (take_selected(&sets[0], ip) == take_selected(&sets[2], ip))
			continue;
		err = visit_ip(scope, ip, visit);
		if (err)
			return err;
	}
}

static int walk_texts(struct poketrace_scope *scope, poketrace_visit_t visit, bool modules)
{
	struct poketrace_text *text;

	poketrace_for_each_text(text) {
		int err = !!text->mod == modules ? walk_text(scope, text, visit) : 0;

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
		return walk_text(scope, scope->text, visit);
	if (scope->targets)
		return walk_targets(scope, visit);
	if (!scope->from.filter == !scope->to.filter)
		return scope->changed ? walk_changed(scope, visit) : walk_difference(scope, visit);
	/* The code that patches is in vmlinux, and is slower for as long as it is traced. */
	return walk_texts(scope, visit, widens) ?: walk_texts(scope, visit, !widens);
}
