// SPDX-License-Identifier: GPL-2.0
/* Walks the sites that a change affects: once to check, once to commit. */
#include <linux/workqueue.h>

#include "route.h"
#include "trampoline.h"
#include "transaction.h"

#define FIRST_REPAIR_DELAY	(HZ / 2)
#define LONGEST_REPAIR_DELAY	(60 * HZ)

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

struct cursor {
	const struct poketrace_filter *filter;
	unsigned int pos;
	unsigned long ip;
};

static void advance(struct cursor *cursor)
{
	cursor->ip = poketrace_filter_next(cursor->filter, &cursor->pos) ?: ULONG_MAX;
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
	bool included = take(&pair[0], ip) || !pair[0].filter;

	return !take(&pair[1], ip) && included;
}

/* Merges the four sorted sets, so each changed site is visited once, in order. */
static int walk_difference(struct poketrace_transaction *tx, visit_t visit)
{
	struct cursor sets[] = {
		{ tx->from.filter }, { tx->from.excluded }, { tx->to.filter }, { tx->to.excluded },
	};

	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		advance(&sets[i]);

	for (;;) {
		unsigned long ip = min3(sets[0].ip, sets[1].ip, min(sets[2].ip, sets[3].ip));
		struct poketrace_text *text;
		struct poketrace_site *site;
		int err;

		if (ip == ULONG_MAX)
			return 0;
		if (take_selected(&sets[0], ip) == take_selected(&sets[2], ip))
			continue;
		site = poketrace_site_at(ip, &text);
		err = site ? visit(tx, text, site) : 0;
		if (err)
			return err;
		cond_resched();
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
		return walk_difference(tx, visit);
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

/* A tracer can do without one site. A live patch must know that it is not applied. */
static bool gains_redirection(const struct poketrace_site *site, const struct poketrace_chain *to)
{
	const struct poketrace_chain *from = poketrace_site_chain(site);
	unsigned long gained = to->flags & ~(from ? from->flags : 0);

	return gained & (FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_DIRECT);
}

static int check_site(struct poketrace_transaction *tx, struct poketrace_text *text,
		      struct poketrace_site *site)
{
	struct poketrace_chain *chain = plan_site(tx, text, site);

	if (IS_ERR_OR_NULL(chain))
		return PTR_ERR_OR_ZERO(chain);
	if (gains_redirection(site, chain) && !poketrace_site_check(text, site))
		return -EIO;
	return 0;
}

static int commit_site(struct poketrace_transaction *tx, struct poketrace_text *text,
		       struct poketrace_site *site)
{
	struct poketrace_chain *chain;

	if (site->state & POKETRACE_SITE_ASIDE)
		return 0;

	chain = plan_site(tx, text, site);
	if (IS_ERR(chain)) {
		/* The old chain may have a closed member, so its trampoline has to drain. */
		poketrace_route_to_dispatcher(text, site);
		tx->lacks_chain = true;
	} else if (chain || poketrace_site_chain(site)) {
		tx->lacks_trampoline |= !poketrace_route(text, site, chain);
	}
	return 0;
}

void poketrace_begin(struct poketrace_transaction *tx, struct poketrace_selection from,
		     struct poketrace_selection to)
{
	*tx = (struct poketrace_transaction) { .from = from, .to = to };
	poketrace_plan_begin(&tx->plan);
}

/* Creates every chain that the commit will look up. */
int poketrace_check(struct poketrace_transaction *tx)
{
	return walk(tx, check_site);
}

void poketrace_commit(struct poketrace_transaction *tx)
{
	walk(tx, commit_site);
	poketrace_route_flush();
}

static void repair_worker(struct work_struct *work)
{
	guard(mutex)(&ftrace_lock);
	poketrace_repair();
}
static DECLARE_DELAYED_WORK(repair_work, repair_worker);
static unsigned long repair_delay;

static void finish(struct poketrace_transaction *tx, unsigned long delay)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &tx->plan.clients, plan_link)
		client->unsettled |= tx->lacks_chain;

	/* Early in boot, the first repair comes with the first trampolines. */
	if ((tx->lacks_chain || tx->lacks_trampoline) && poketrace_can_generate()) {
		if (delay < repair_delay)
			cancel_delayed_work(&repair_work);
		repair_delay = delay;
		queue_delayed_work(system_unbound_wq, &repair_work, delay);
	}
	poketrace_plan_end(&tx->plan);
	poketrace_chains_sweep();
}

void poketrace_end(struct poketrace_transaction *tx)
{
	finish(tx, FIRST_REPAIR_DELAY);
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

/* Gives every site the chain and the route that it should have. */
void poketrace_repair(void)
{
	const struct poketrace_selection everything = {};
	struct poketrace_transaction tx;
	struct poketrace_client *client;

	poketrace_begin(&tx, poketrace_select_nothing, everything);
	list_for_each_entry(client, &poketrace_clients, link) {
		if (client->unsettled)
			poketrace_plan_include(&tx.plan, client);
		client->unsettled = false;
	}
	poketrace_commit(&tx);
	finish(&tx, clamp_val(2 * repair_delay, FIRST_REPAIR_DELAY, LONGEST_REPAIR_DELAY));
}
