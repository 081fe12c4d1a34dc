// SPDX-License-Identifier: GPL-2.0
/*
 * A direct trampoline that calls the traced function itself must be told when an
 * IPMODIFY ops redirects that function, or it bypasses the redirection. Its owner
 * answers by replacing the trampoline, which takes ftrace_lock. So a change that
 * meets such a peer fails its check, the peer is asked without that lock, and the
 * change is tried again.
 */
#include "negotiate.h"

DEFINE_MUTEX(poketrace_direct_lock);

/* Under ftrace_lock: the peers that have agreed, and the one that stopped the last check. */
static LIST_HEAD(agreed_peers);
static struct poketrace_client *unasked_peer;

static bool is_redirected(unsigned long ip)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(ip, &text);

	return site && poketrace_chain_find(poketrace_site_chain(site), FTRACE_OPS_FL_IPMODIFY);
}

static bool shares_a_site(const struct poketrace_client *direct)
{
	unsigned long ip;

	poketrace_for_each_ip(ip, poketrace_selection_of(direct->callee.ops->func_hash).filter) {
		if (is_redirected(ip))
			return true;
	}
	return false;
}

/* Its owner is the caller, so it is asked on the spot. -EAGAIN asks for a new trampoline. */
static int ask_newcomer(struct poketrace_client *direct)
{
	struct ftrace_ops *ops = direct->callee.ops;
	int err;

	if (!ops->ops_func)
		return -EBUSY;
	err = ops->ops_func(ops, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_SELF);
	if (!err)
		list_move(&direct->agreement, &agreed_peers);
	return err;
}

/* For a site that is to go from one chain to another. */
int poketrace_check_sharing(const struct poketrace_chain *from, const struct poketrace_chain *to)
{
	struct poketrace_client *direct;

	lockdep_assert_held(&ftrace_lock);
	if (!(to->flags & FTRACE_OPS_FL_IPMODIFY))
		return 0;
	direct = poketrace_chain_find(to, FTRACE_OPS_FL_DIRECT);
	if (!direct || !list_empty(&direct->agreement))
		return 0;
	if (direct != poketrace_chain_find(from, FTRACE_OPS_FL_DIRECT))
		return ask_newcomer(direct);
	unasked_peer = direct;
	return -EBUSY;
}

static int try_change(poketrace_change_t change, void *data, struct poketrace_client **peer)
{
	int err;

	guard(mutex)(&ftrace_lock);
	unasked_peer = NULL;
	err = change(data);
	*peer = unasked_peer;
	return err;
}

static int ask(struct poketrace_client *peer)
{
	struct ftrace_ops *ops = peer->callee.ops;
	int err;

	lockdep_assert_held(&poketrace_direct_lock);
	if (!ops->ops_func)
		return -EBUSY;
	err = ops->ops_func(ops, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_PEER);
	if (err)
		return err;

	guard(mutex)(&ftrace_lock);
	list_move(&peer->agreement, &agreed_peers);
	return 0;
}

/*
 * Makes a change that can bring an IPMODIFY ops to new sites. If the change fails,
 * or takes such an ops off sites, the caller follows it with poketrace_release_peers().
 */
int poketrace_negotiated(poketrace_change_t change, void *data)
{
	struct poketrace_client *peer;
	int err = try_change(change, data, &peer);

	if (!peer)
		return err;

	guard(mutex)(&poketrace_direct_lock);
	do {
		err = try_change(change, data, &peer);
		if (peer)
			err = ask(peer);
	} while (peer && !err);
	return err;
}

/* From here on, a change that comes to one of its sites has to ask it again. */
static struct ftrace_ops *take_lone_peer(void)
{
	struct poketrace_client *peer;

	guard(mutex)(&ftrace_lock);
	list_for_each_entry(peer, &agreed_peers, agreement) {
		if (!shares_a_site(peer)) {
			list_del_init(&peer->agreement);
			return peer->callee.ops;
		}
	}
	return NULL;
}

/* Tells each peer that no longer shares any site. One that fails to adapt is only slower. */
void poketrace_release_peers(void)
{
	struct ftrace_ops *ops;

	if (list_empty(&agreed_peers))
		return;

	guard(mutex)(&poketrace_direct_lock);
	while ((ops = take_lone_peer()))
		ops->ops_func(ops, FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER);
}

/* For a registered direct ops' new target, which has agreed to nothing yet. */
int poketrace_negotiate_target(struct poketrace_client *direct)
{
	lockdep_assert_held(&ftrace_lock);
	if (shares_a_site(direct))
		return ask_newcomer(direct);
	list_del_init(&direct->agreement);
	return 0;
}
