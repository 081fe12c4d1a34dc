// SPDX-License-Identifier: GPL-2.0
/*
 * A direct trampoline that calls the traced function itself must be told when an
 * IPMODIFY ops redirects that function. Its owner answers by replacing the
 * trampoline, which takes ftrace_lock: so it is asked without that lock.
 */
#include "chain.h"
#include "filter.h"
#include "negotiate.h"

DEFINE_MUTEX(poketrace_direct_lock);

static struct poketrace_client *client_at(unsigned long ip, unsigned long flag)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(ip, &text);

	return site ? poketrace_chain_find(poketrace_site_chain(site), flag) : NULL;
}

/* The direct ops at @ip, unless it already shares the site with an IPMODIFY ops. */
static struct ftrace_ops *unshared_direct_ops(unsigned long ip)
{
	struct poketrace_client *direct;

	guard(mutex)(&ftrace_lock);
	direct = client_at(ip, FTRACE_OPS_FL_DIRECT);
	return direct && !client_at(ip, FTRACE_OPS_FL_IPMODIFY) ? direct->callee.ops : NULL;
}

static int tell_peers(struct ftrace_ops *ops, enum ftrace_ops_cmd cmd)
{
	bool may_refuse = cmd == FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_PEER;
	struct poketrace_filter *filter = NULL;
	unsigned long ip;
	int err = 0;

	lockdep_assert_held(&poketrace_direct_lock);
	mutex_lock(&ftrace_lock);
	if (ops->flags & FTRACE_OPS_FL_INITIALIZED)
		filter = poketrace_filter_get(poketrace_selection_of(ops->func_hash).filter);
	mutex_unlock(&ftrace_lock);

	poketrace_for_each_ip(ip, filter) {
		struct ftrace_ops *peer = unshared_direct_ops(ip);

		if (peer)
			err = peer->ops_func ? peer->ops_func(peer, cmd) : -EBUSY;
		if (err && may_refuse)
			break;
	}

	guard(mutex)(&ftrace_lock);
	poketrace_filter_put(filter);
	return err;
}

int poketrace_negotiate_begin(struct ftrace_ops *ops)
{
	if (!(ops->flags & FTRACE_OPS_FL_IPMODIFY))
		return 0;
	mutex_lock(&poketrace_direct_lock);
	return tell_peers(ops, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_PEER);
}

void poketrace_negotiate_end(struct ftrace_ops *ops, int err)
{
	if (!(ops->flags & FTRACE_OPS_FL_IPMODIFY))
		return;
	if (err)
		tell_peers(ops, FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER);
	mutex_unlock(&poketrace_direct_lock);
}

void poketrace_negotiate_release(struct ftrace_ops *ops)
{
	if (!(ops->flags & FTRACE_OPS_FL_IPMODIFY))
		return;
	guard(mutex)(&poketrace_direct_lock);
	tell_peers(ops, FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER);
}

/*
 * For a direct ops that arrives second at any of @sites, apart from those that are
 * @agreed already. -EAGAIN asks its owner for a new trampoline.
 */
int poketrace_negotiate_direct(struct ftrace_ops *ops, const struct poketrace_filter *sites,
			       const struct poketrace_filter *agreed)
{
	unsigned long ip;

	lockdep_assert_held(&ftrace_lock);
	poketrace_for_each_ip(ip, sites) {
		if (poketrace_filter_has(agreed, ip) || !client_at(ip, FTRACE_OPS_FL_IPMODIFY))
			continue;
		if (!ops->ops_func)
			return -EBUSY;
		return ops->ops_func(ops, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_SELF);
	}
	return 0;
}
