// SPDX-License-Identifier: GPL-2.0
/*
 * fgraph registers one manager for all of its users, the subops. The manager is
 * an ordinary client that wants a site exactly when one of its subops does.
 */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "../update/selection.h"
#include "../update/transaction.h"
#include "ops.h"
#include "subops.h"
#include "trace.h"

LIST_HEAD(poketrace_subops);

/*
 * Does @ops select the site at @ip? The caller has preemption off, or holds ftrace_lock, which
 * keeps the filters from being freed.
 */
int ftrace_ops_test(struct ftrace_ops *ops, unsigned long ip, void *regs)
{
	return poketrace_selects(poketrace_selection_of(ops->func_hash), ip);
}
NOKPROBE_SYMBOL(ftrace_ops_test);

static int cover(struct ftrace_ops *manager, struct ftrace_ops *subop)
{
	struct poketrace_client *client = poketrace_client_of(manager);
	int err;

	if (client)
		return poketrace_try_update(client, subop);

	/*
	 * Register the manager as parked. It has no filter of its own, so an ordinary attach would
	 * visit every site, and only those of @subop need it.
	 */
	err = poketrace_attach(manager, POKETRACE_ATTACH_PARKED);
	if (err)
		return err;
	client = poketrace_client_of(manager);
	client->parked = false;
	err = poketrace_try_update(client, subop);
	if (err) {
		client->parked = true;
		poketrace_client_put(poketrace_detach(manager));
	}
	return err;
}

int ftrace_startup_subops(struct ftrace_ops *ops, struct ftrace_ops *subops, int command)
{
	struct poketrace_subop *listed;
	int err;

	lockdep_assert_held(&ftrace_lock);
	if (ftrace_is_dead())
		return -ENODEV;
	if (subops->flags & FTRACE_OPS_FL_ENABLED)
		return -EBUSY;
	listed = kzalloc_obj(*listed);
	if (!listed)
		return -ENOMEM;
	poketrace_ops_init(ops);
	poketrace_ops_init(subops);
	poketrace_expect_readers(subops, ops);
	poketrace_recheck_set_aside();

	list_add(&subops->list, &ops->subop_list);
	err = cover(ops, subops);
	if (err) {
		list_del(&subops->list);
		kfree(listed);
		return err;
	}
	subops->flags |= FTRACE_OPS_FL_ENABLED | FTRACE_OPS_FL_SUBOP;
	listed->ops = subops;
	listed->manager = poketrace_client_of(ops);
	listed->serial = poketrace_note_registration(&listed->origin);
	list_add_tail(&listed->link, &poketrace_subops);
	return 0;
}

static void unlist(const struct ftrace_ops *subop)
{
	struct poketrace_subop *listed;

	list_for_each_entry(listed, &poketrace_subops, link) {
		if (listed->ops == subop) {
			list_del(&listed->link);
			kfree(listed);
			return;
		}
	}
}

/* The manager is a static ops, so this does not wait for its calls. */
int ftrace_shutdown_subops(struct ftrace_ops *ops, struct ftrace_ops *subops, int command)
{
	struct poketrace_client *client = poketrace_client_of(ops);

	lockdep_assert_held(&ftrace_lock);
	if (!(subops->flags & FTRACE_OPS_FL_SUBOP))
		return -EINVAL;

	subops->flags &= ~(FTRACE_OPS_FL_ENABLED | FTRACE_OPS_FL_SUBOP);
	list_del(&subops->list);
	unlist(subops);
	client->parked = list_empty(&ops->subop_list);
	poketrace_update(client, subops);
	if (client->parked)
		poketrace_client_put(poketrace_detach(ops));
	return 0;
}
