// SPDX-License-Identifier: GPL-2.0
/* Catching up on sites that a shortage, or another patcher, left behind. */
#include <linux/workqueue.h>

#include "repair.h"
#include "route.h"
#include "trampoline.h"
#include "transaction.h"

#define FIRST_DELAY	(HZ / 2)
#define LONGEST_DELAY	(60 * HZ)
/* Trampolines are freed in bursts. */
#define ROOM_DELAY	(HZ / 10)

static unsigned long delay = FIRST_DELAY;
static bool waits_for_room;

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
	delay = tx.lacks_memory ? min_t(unsigned long, 2 * delay, LONGEST_DELAY) : FIRST_DELAY;
	waits_for_room = false;
	poketrace_end(&tx);
}

static void repair_worker(struct work_struct *work)
{
	guard(mutex)(&ftrace_lock);
	poketrace_repair();
}
static DECLARE_DELAYED_WORK(repair_work, repair_worker);

/* Nothing says when memory is back, so poll. Early in boot, the first trampolines bring one. */
void poketrace_repair_later(void)
{
	if (poketrace_can_generate())
		queue_delayed_work(system_unbound_wq, &repair_work, delay);
}

/* A limit of the engine's own was reached. To try again before there is room is futile. */
void poketrace_repair_when_room(void)
{
	waits_for_room = true;
}

void poketrace_room_appeared(void)
{
	if (waits_for_room && poketrace_can_generate()) {
		waits_for_room = false;
		mod_delayed_work(system_unbound_wq, &repair_work, ROOM_DELAY);
	}
}

static int set_limit(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err && poketrace_can_generate()) {
		guard(mutex)(&ftrace_lock);
		poketrace_room_appeared();
	}
	return err;
}

const struct kernel_param_ops poketrace_limit_ops = { .set = set_limit, .get = param_get_uint };

static void take_back_in(struct poketrace_text *text)
{
	struct poketrace_site *site = poketrace_site_from(text, poketrace_aside.lowest);

	for (; site && site < poketrace_sites_end(text); site++) {
		if (poketrace_site_ip(text, site) > poketrace_aside.highest)
			return;
		if (poketrace_site_is_aside(site))
			poketrace_site_take_back(text, site);
	}
}

/* Before a change: takes back each site that was set aside, if its bytes are back. */
void poketrace_revive_sites(void)
{
	unsigned int before = poketrace_aside.nr;
	struct poketrace_client *client;
	struct poketrace_text *text;

	if (likely(!before))
		return;
	poketrace_for_each_text(text)
		take_back_in(text);
	if (poketrace_aside.nr == before)
		return;

	/* Any client may have come or gone meanwhile. */
	list_for_each_entry(client, &poketrace_clients, link)
		client->unsettled = true;
	poketrace_repair();
}
