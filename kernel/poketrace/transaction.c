// SPDX-License-Identifier: GPL-2.0
/* Walks the sites that a change affects: once to check, once to commit. */
#include "negotiate.h"
#include "repair.h"
#include "route.h"
#include "transaction.h"

typedef int (*visit_t)(struct poketrace_transaction *tx, struct poketrace_text *text,
		       struct poketrace_site *site);

static int walk_text(struct poketrace_transaction *tx, struct poketrace_text *text, visit_t visit)
{
	struct poketrace_site *site;

	poketrace_for_each_site(site, text) {
		int err = visit(tx, text, site);

		if (err)
			return err;
		if ((site - text->sites) % 256 == 255)
			cond_resched();
	}
	return 0;
}

static int visit_ip(struct poketrace_transaction *tx, unsigned long ip, visit_t visit)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(ip, &text);

	cond_resched();
	return site ? visit(tx, text, site) : 0;
}

static int walk_changed(struct poketrace_transaction *tx, visit_t visit)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < tx->changed->nr; i++)
		err = visit_ip(tx, tx->changed->ips[i], visit);
	return err;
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
	bool included = take(&pair[0], ip) || !pair[0].at.own;

	return !take(&pair[1], ip) && included;
}

/* Merges the four sorted sets, so each changed site is visited once, in order. */
static int walk_difference(struct poketrace_transaction *tx, visit_t visit)
{
	struct cursor sets[] = {
		{ poketrace_cursor_on(tx->from.filter) },
		{ poketrace_cursor_on(tx->from.excluded) },
		{ poketrace_cursor_on(tx->to.filter) },
		{ poketrace_cursor_on(tx->to.excluded) },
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
		err = visit_ip(tx, ip, visit);
		if (err)
			return err;
	}
}

static int walk_texts(struct poketrace_transaction *tx, visit_t visit, bool modules)
{
	struct poketrace_text *text;

	poketrace_for_each_text(text) {
		int err = !!text->mod == modules ? walk_text(tx, text, visit) : 0;

		if (err)
			return err;
	}
	return 0;
}

static int walk(struct poketrace_transaction *tx, visit_t visit)
{
	bool widens = !tx->to.filter;

	if (tx->text)
		return walk_text(tx, tx->text, visit);
	if (!tx->from.filter == !tx->to.filter)
		return tx->changed ? walk_changed(tx, visit) : walk_difference(tx, visit);
	/* The code that patches is in vmlinux, and is slower for as long as it is traced. */
	return walk_texts(tx, visit, widens) ?: walk_texts(tx, visit, !widens);
}

static bool ops_selects(const struct poketrace_transaction *tx, const struct ftrace_ops *ops,
			unsigned long ip)
{
	if (ops->func_hash == tx->edited)
		return poketrace_selects(tx->to, ip);
	return poketrace_selects(poketrace_selection_of(ops->func_hash), ip);
}

static bool wants(const struct poketrace_transaction *tx, const struct poketrace_client *client,
		  unsigned long ip)
{
	const struct ftrace_ops *ops = client->callee.ops, *subop;

	if (client->parked)
		return false;
	if (list_empty(&ops->subop_list))
		return ops_selects(tx, ops, ip);
	list_for_each_entry(subop, &ops->subop_list, list) {
		if (ops_selects(tx, subop, ip))
			return true;
	}
	return false;
}

static struct poketrace_chain *plan_site(struct poketrace_transaction *tx,
					 struct poketrace_text *text, struct poketrace_site *site)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &tx->plan.clients, plan_link)
		poketrace_plan_want(&tx->plan, client,
				    wants(tx, client, poketrace_site_ip(text, site)));
	return poketrace_plan_next(&tx->plan, poketrace_site_chain(site));
}

static int check_site(struct poketrace_transaction *tx, struct poketrace_text *text,
		      struct poketrace_site *site)
{
	struct poketrace_chain *chain = plan_site(tx, text, site);

	if (IS_ERR_OR_NULL(chain))
		return PTR_ERR_OR_ZERO(chain);
	/* A tracer can do without one site. A live patch must know that it is not applied. */
	if ((tx->redirects || !tx->gains_site) &&
	    poketrace_selects(tx->to, poketrace_site_ip(text, site))) {
		bool is_usable = poketrace_site_check(text, site);

		if (!is_usable && tx->redirects)
			return -EIO;
		tx->gains_site |= is_usable;
		tx->misses_site |= !is_usable;
	}
	return tx->redirects ? poketrace_check_sharing(poketrace_site_chain(site), chain) : 0;
}

static int commit_site(struct poketrace_transaction *tx, struct poketrace_text *text,
		       struct poketrace_site *site)
{
	struct poketrace_chain *chain;

	if (poketrace_site_is_aside(site))
		return 0;

	chain = plan_site(tx, text, site);
	if (IS_ERR(chain)) {
		/* The old chain may have a closed member, so its trampoline has to drain. */
		poketrace_route_to_dispatcher(text, site);
		tx->lacks_chain = true;
		tx->lacks_memory = true;
	} else if (chain || poketrace_site_chain(site)) {
		int err = poketrace_route(text, site, chain);

		tx->lacks_memory |= err == -ENOMEM;
		tx->lacks_room |= err == -ENOSPC;
	}
	return 0;
}

void poketrace_begin(struct poketrace_transaction *tx, struct poketrace_selection from,
		     struct poketrace_selection to)
{
	*tx = (struct poketrace_transaction) { .from = from, .to = to };
	poketrace_plan_begin(&tx->plan);
}

static bool has_usable_site(struct poketrace_selection selection)
{
	unsigned long ip;

	poketrace_for_each_ip(ip, selection.filter) {
		struct poketrace_text *text;
		struct poketrace_site *site = poketrace_site_at(ip, &text);

		if (site && !poketrace_site_is_aside(site) && poketrace_selects(selection, ip))
			return true;
	}
	return !selection.filter;
}

/* Creates every chain that the commit will look up. */
int poketrace_check(struct poketrace_transaction *tx)
{
	struct poketrace_client *client;
	int err;

	list_for_each_entry(client, &tx->plan.clients, plan_link)
		if (client->flags & (FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_DIRECT))
			tx->redirects = true;
	err = walk(tx, check_site);
	if (err || tx->gains_site || !tx->misses_site)
		return err;

	/* All kprobes share an ops, and each must learn that its own site cannot fire. */
	if (tx->changed && tx->from.filter != tx->to.filter)
		return -EIO;
	return has_usable_site(tx->to) ? 0 : -EIO;
}

void poketrace_commit(struct poketrace_transaction *tx)
{
	walk(tx, commit_site);
	poketrace_route_flush();
}

void poketrace_end(struct poketrace_transaction *tx)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &tx->plan.clients, plan_link)
		client->unsettled |= tx->lacks_chain;
	if (tx->lacks_memory)
		poketrace_repair_later();
	if (tx->lacks_room)
		poketrace_repair_when_room();
	poketrace_plan_end(&tx->plan);
	poketrace_chains_sweep();
}

static void begin_for(struct poketrace_transaction *tx, struct poketrace_client *client,
		      const struct ftrace_ops *ops)
{
	poketrace_begin(tx, poketrace_select_nothing, poketrace_selection_of(ops->func_hash));
	poketrace_plan_include(&tx->plan, client);
}

int poketrace_try_update(struct poketrace_client *client, const struct ftrace_ops *ops)
{
	struct poketrace_transaction tx;
	int err;

	begin_for(&tx, client, ops);
	err = poketrace_check(&tx);
	if (!err)
		poketrace_commit(&tx);
	poketrace_end(&tx);
	return err;
}

void poketrace_update(struct poketrace_client *client, const struct ftrace_ops *ops)
{
	struct poketrace_transaction tx;

	begin_for(&tx, client, ops);
	poketrace_commit(&tx);
	poketrace_end(&tx);
}
