// SPDX-License-Identifier: GPL-2.0
/*
 * A direct trampoline that calls the traced function itself must be told when an IPMODIFY ops
 * redirects that function, or it bypasses the redirection. Its owner answers by replacing the
 * trampoline, which takes ftrace_lock. Such a direct ops is called the peer of the IPMODIFY ops. A
 * change that meets a peer fails its check, the peer is asked without that lock, and the change is
 * tried again.
 */
#include "../plan/target.h"
#include "negotiate.h"

DEFINE_MUTEX(poketrace_direct_lock);

/* A direct ops on one of its sites. */
struct peer {
	struct ftrace_ops *ops;
	unsigned long ip;
};

/* The peer that made the last check fail, because it has to be asked. Under ftrace_lock. */
static struct peer unasked_peer;
/* Whether any site may have POKETRACE_SITE_AGREED. It is written under ftrace_lock. */
static bool any_agreed;
/* The direct ops that is being asked to share a site. Under poketrace_direct_lock. */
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
 * Handles a direct target that is new to @site, and so has not agreed to share it. @is_shared says
 * that the site has an IPMODIFY ops. The target's owner is the one making this change, so its
 * ->ops_func() is called at once, and returns -EAGAIN if it needs another trampoline.
 */
static int introduce(struct ftrace_ops *ops, struct poketrace_site *site, unsigned long ip,
		     bool is_shared)
{
	int err = 0;

	/*
	 * @ops is answering ask() with a target that can share. Leave its other sites marked as
	 * agreed. If each answer cleared their marks, they would be asked in turn for ever.
	 */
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

/*
 * Checks that @site can get the chain @to. Returns -EBUSY, and sets unasked_peer, if an IPMODIFY
 * ops would join a direct ops that has not agreed to that yet.
 */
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

/* Checks that the direct ops of @site can get another target there, beside any IPMODIFY ops. */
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

/*
 * Is an IPMODIFY ops on any site in the filter of the direct @ops? Those sites have one target
 * between them, which has to go on sharing for as long as any of them needs it to.
 */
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
 * Finds a peer that has agreed to share a site which no longer has an IPMODIFY ops, and returns
 * false if there is none. It clears the site's agreement, so the next IPMODIFY ops that comes there
 * has to ask again.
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

/*
 * Tells each direct ops that no longer shares its site with an IPMODIFY ops. Errors are ignored,
 * because a trampoline that can share is still correct, only slower.
 */
void poketrace_release_peers(void)
{
	struct peer peer;

	if (!READ_ONCE(any_agreed))
		return;

	guard(mutex)(&poketrace_direct_lock);
	while (take_lone_peer(&peer))
		peer.ops->ops_func(peer.ops, peer.ip, FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER);
}
