// SPDX-License-Identifier: GPL-2.0
/*
 * A direct trampoline that calls the traced function itself must be told when an
 * IPMODIFY ops redirects that function, or it bypasses the redirection. Its owner
 * answers by replacing the trampoline, which takes ftrace_lock. So a change that
 * meets such a peer fails its check, the peer is asked without that lock, and the
 * change is tried again.
 */
#include "../plan/target.h"
#include "negotiate.h"

DEFINE_MUTEX(poketrace_direct_lock);

/* A direct ops on one of its sites. */
struct peer {
	struct ftrace_ops *ops;
	unsigned long ip;
};

/* Under ftrace_lock: the peer that stopped the last check. */
static struct peer unasked_peer;
/* Likewise: some site may have POKETRACE_SITE_AGREED. */
static bool any_agreed;
/* Under poketrace_direct_lock: the ops that is being asked to share. */
static struct ftrace_ops *asked;

static struct poketrace_client *member_of(const struct poketrace_site *site, unsigned long flag)
{
	return site ? poketrace_chain_find(poketrace_site_chain(site), flag) : NULL;
}

static void note_agreement(struct poketrace_site *site, bool agreed)
{
	u32 others = site->state & ~POKETRACE_SITE_AGREED;

	WRITE_ONCE(site->state, agreed ? others | POKETRACE_SITE_AGREED : others);
	if (agreed)
		WRITE_ONCE(any_agreed, true);
}

/*
 * For a target that is new to the site, and so has agreed to nothing. Its owner is the
 * caller, so it is asked on the spot. -EAGAIN asks for a new trampoline.
 */
static int introduce(struct ftrace_ops *ops, struct poketrace_site *site, unsigned long ip,
		     bool is_shared)
{
	int err = 0;

	/* Its answer is a target that can share. If other sites forgot, asking would not end. */
	if (!is_shared && ops == READ_ONCE(asked))
		return 0;
	if (is_shared && !ops->ops_func)
		return -EBUSY;
	if (is_shared)
		err = ops->ops_func(ops, ip, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_SELF);
	if (!err)
		note_agreement(site, is_shared);
	return err;
}

/* For a site that is to get the chain @to. */
int poketrace_check_sharing(struct poketrace_text *text, struct poketrace_site *site,
			    const struct poketrace_chain *to)
{
	struct poketrace_client *direct = poketrace_chain_find(to, FTRACE_OPS_FL_DIRECT);
	bool is_shared = to->flags & FTRACE_OPS_FL_IPMODIFY;
	unsigned long ip = poketrace_site_ip(text, site);

	lockdep_assert_held(&ftrace_lock);
	if (!direct)
		return 0;
	if (direct != member_of(site, FTRACE_OPS_FL_DIRECT))
		return introduce(direct->callee.ops, site, ip, is_shared);
	if (!is_shared || site->state & POKETRACE_SITE_AGREED)
		return 0;
	unasked_peer = (struct peer) { direct->callee.ops, ip };
	return -EBUSY;
}

/* For a site whose direct ops is to get another target there. */
int poketrace_negotiate_target(struct poketrace_text *text, struct poketrace_site *site)
{
	struct poketrace_client *direct = member_of(site, FTRACE_OPS_FL_DIRECT);

	lockdep_assert_held(&ftrace_lock);
	if (!direct)
		return 0;
	return introduce(direct->callee.ops, site, poketrace_site_ip(text, site),
			 member_of(site, FTRACE_OPS_FL_IPMODIFY));
}

static int try_change(poketrace_change_t change, void *data, struct peer *peer)
{
	int err;

	guard(mutex)(&ftrace_lock);
	unasked_peer.ops = NULL;
	err = change(data);
	*peer = unasked_peer;
	return err;
}

static int ask(struct peer peer)
{
	struct poketrace_text *text;
	struct poketrace_site *site;
	int err;

	lockdep_assert_held(&poketrace_direct_lock);
	if (!peer.ops->ops_func)
		return -EBUSY;
	WRITE_ONCE(asked, peer.ops);
	err = peer.ops->ops_func(peer.ops, peer.ip, FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_PEER);
	WRITE_ONCE(asked, NULL);
	if (err)
		return err;

	guard(mutex)(&ftrace_lock);
	site = poketrace_site_at(peer.ip, &text);
	if (site)
		note_agreement(site, true);
	return 0;
}

/*
 * Makes a change that can bring an IPMODIFY ops to new sites. If the change fails,
 * or takes such an ops off sites, the caller follows it with poketrace_release_peers().
 */
int poketrace_negotiated(poketrace_change_t change, void *data)
{
	struct peer peer;
	int err = try_change(change, data, &peer);

	if (!peer.ops)
		return err;

	guard(mutex)(&poketrace_direct_lock);
	do {
		err = try_change(change, data, &peer);
		if (peer.ops)
			err = ask(peer);
	} while (peer.ops && !err);
	return err;
}

/* The sites in a filter have one target between them, which must go on sharing for any. */
static bool shares_a_site(const struct ftrace_ops *ops)
{
	struct poketrace_text *text;
	unsigned long ip;

	poketrace_for_each_ip(ip, poketrace_selection_of(ops->func_hash).filter) {
		if (member_of(poketrace_site_at(ip, &text), FTRACE_OPS_FL_IPMODIFY))
			return true;
	}
	return false;
}

/*
 * Finds a peer that has agreed to share a site, and no longer has to. From here on, a
 * change that comes to that site has to ask it again.
 */
static bool take_lone_peer(struct peer *peer)
{
	struct poketrace_client *direct;
	struct poketrace_text *text;
	struct poketrace_site *site;
	bool any_left = false;

	guard(mutex)(&ftrace_lock);
	poketrace_for_each_text(text) {
		poketrace_for_each_site(site, text) {
			if (!(site->state & POKETRACE_SITE_AGREED))
				continue;
			direct = member_of(site, FTRACE_OPS_FL_DIRECT);
			peer->ip = poketrace_site_ip(text, site);
			if (direct && member_of(site, FTRACE_OPS_FL_IPMODIFY)) {
				any_left = true;
				continue;
			}
			note_agreement(site, false);
			if (direct && poketrace_wanted_target(direct, peer->ip) &&
			    !shares_a_site(direct->callee.ops)) {
				peer->ops = direct->callee.ops;
				return true;
			}
		}
	}
	WRITE_ONCE(any_agreed, any_left);
	return false;
}

/* Tells each peer that no longer shares its site. One that fails to adapt is only slower. */
void poketrace_release_peers(void)
{
	struct peer peer;

	if (!READ_ONCE(any_agreed))
		return;

	guard(mutex)(&poketrace_direct_lock);
	while (take_lone_peer(&peer))
		peer.ops->ops_func(peer.ops, peer.ip, FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER);
}
