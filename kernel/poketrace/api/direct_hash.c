// SPDX-License-Identifier: GPL-2.0
/*
 * Direct calls with a target for each site, which BPF uses. Each function here is one transaction,
 * whatever the number of sites. None of them waits for tasks to leave a target.
 */
#include <linux/filter.h>
#include <linux/kprobes.h>
#include <linux/list_sort.h>

#include "../filter/hash.h"
#include "../plan/target.h"
#include "../update/route.h"
#include "../update/selection.h"
#include "../update/transaction.h"
#include "direct.h"
#include "ops.h"

/* Tools that read enabled_functions know a direct call by this name. */
static void call_direct_funcs(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct poketrace_target *target;

	guard(preempt_notrace)();
	target = poketrace_target_at(ip);
	if (target)
		arch_ftrace_set_direct_caller(fregs, READ_ONCE(target->in_force));
}
NOKPROBE_SYMBOL(call_direct_funcs);

/* Returns the client of @ops, or NULL unless update_ftrace_direct_add() has registered it. */
static struct poketrace_client *client_of(const struct ftrace_ops *ops)
{
	struct poketrace_client *client = poketrace_client_of(ops);

	return client && client->targets_each_site ? client : NULL;
}

static int register_empty(struct ftrace_ops *ops)
{
	const struct poketrace_selection no_filter = {};
	int err;

	poketrace_ops_init(ops);
	if (ops->func || ops->flags & (FTRACE_OPS_FL_ENABLED | FTRACE_OPS_FL_IPMODIFY) ||
	    ops->func_hash != &ops->local_hash || poketrace_filter_in(ops, false))
		return -EINVAL;
	/* Give the ops a filter with no site, because having no filter would select every site. */
	err = poketrace_publish(poketrace_filter_create(NULL, 0, NULL, true), ops, false, NULL) ?:
	      poketrace_attach_direct(ops, call_direct_funcs);
	if (err)
		poketrace_select(ops, no_filter);
	else
		poketrace_client_of(ops)->targets_each_site = true;
	return err;
}

static void unregister_if_empty(struct ftrace_ops *ops)
{
	struct poketrace_client *client;

	lockdep_assert_held(&poketrace_direct_lock);
	scoped_guard(mutex, &ftrace_lock) {
		if (!client_of(ops) || client_of(ops)->nr_targets)
			return;
		client = poketrace_detach_direct(ops);
	}
	poketrace_finish_detach(client);
	ftrace_free_filter(ops);
}

static int compare_sites(void *unused, const struct list_head *a, const struct list_head *b)
{
	return list_entry(a, struct poketrace_target, link)->ip >
	       list_entry(b, struct poketrace_target, link)->ip;
}

/* Patches the site of each of @targets for its ->wanted. This can fail only if @check is set. */
static int patch_sites(struct poketrace_client *client, struct list_head *targets, bool check)
{
	const struct poketrace_selection everything = {};
	struct poketrace_transaction tx;
	int err;

	/* Sort the sites, because the back end can batch only ascending addresses. */
	list_sort(NULL, targets, compare_sites);
	poketrace_transaction_begin(&tx, poketrace_select_nothing, everything);
	tx.scope.targets = targets;
	poketrace_plan_include(&tx.plan, client);
	err = check ? poketrace_transaction_check(&tx) : 0;
	if (!err)
		poketrace_transaction_commit(&tx);
	poketrace_transaction_end(&tx);
	return err;
}

static bool is_stuck(const struct poketrace_target *target)
{
	struct poketrace_text *text;

	return target->client->stuck_sites &&
	       poketrace_site_is_stuck(poketrace_site_at(target->ip, &text));
}

/*
 * Ends a change, whether it was made or failed. Each target's ->wanted goes back to what is in
 * force, and a target with nothing in force is removed.
 */
static void settle(struct list_head *targets)
{
	struct poketrace_target *target, *next;

	list_for_each_entry_safe(target, next, targets, link) {
		list_del(&target->link);
		target->wanted = target->in_force;
		if (!target->in_force)
			poketrace_target_remove(target);
	}
}

/*
 * Call this after patch_sites(). It swaps each target's ->wanted and ->in_force, so a second round
 * of the two undoes the change. A stuck site keeps its old target, and makes this return false.
 */
static bool put_in_force(struct list_head *targets)
{
	struct poketrace_target *target;
	bool all = true;

	list_for_each_entry(target, targets, link) {
		unsigned long old = target->in_force;

		if (is_stuck(target))
			all = false;
		else
			WRITE_ONCE(target->in_force, target->wanted);
		target->wanted = old;
	}
	return all;
}

/*
 * Removes the target at @ip if its removal was held up because the site was stuck, and the site has
 * been taken back and unpatched since.
 */
static void drop_leftover(unsigned long ip)
{
	struct poketrace_target *target = poketrace_target_at(ip);

	if (target && !target->wanted && !is_stuck(target))
		poketrace_target_remove(target);
}

void poketrace_finish_removal(struct ftrace_ops *ops, unsigned long ip)
{
	guard(mutex)(&poketrace_direct_lock);
	scoped_guard(mutex, &ftrace_lock) {
		poketrace_recheck_set_aside();
		drop_leftover(ip);
	}
	unregister_if_empty(ops);
}

static int add_pair(struct poketrace_client *client, const struct ftrace_func_entry *pair,
		    struct list_head *targets)
{
	struct poketrace_text *text;
	struct poketrace_site *site = poketrace_site_at(pair->ip, &text);
	struct poketrace_client *direct;
	struct poketrace_target *target;

	if (!site || !pair->direct)
		return -EINVAL;
	drop_leftover(pair->ip);
	target = poketrace_target_at(pair->ip);
	if (target)
		return target->wanted ? -EINVAL : -EIO;
	/*
	 * Refuse a site that has another direct ops. @client itself may still be in the chain, if
	 * memory ran out during a removal. The transaction's check would then not see it as new,
	 * which is why the target is negotiated below.
	 */
	direct = poketrace_chain_find(poketrace_site_chain(site), FTRACE_OPS_FL_DIRECT);
	if (direct && direct != client)
		return -EINVAL;

	target = poketrace_target_create(client, pair->ip);
	if (!target)
		return -ENOMEM;
	target->wanted = pair->direct;
	list_add(&target->link, targets);
	return poketrace_negotiate_target(text, site);
}

static int add_pairs(struct poketrace_client *client, struct ftrace_hash *hash,
		     struct list_head *targets)
{
	struct ftrace_func_entry *pair;

	poketrace_for_each_pair(pair, hash) {
		int err = add_pair(client, pair, targets);

		if (err)
			return err;
	}
	return patch_sites(client, targets, true);
}

/**
 * update_ftrace_direct_add - give functions a direct target each
 * @ops: one that this function has registered, or else one with no ->func and no filter
 * @hash: pairs of a site and its target, which may have the mark of ftrace_jmp_set()
 *
 * All of the pairs take effect, or none.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @ops is not as described, if @hash is empty, or if it has an address
 * that is no site or that has a direct call; or another error of register_ftrace_direct().
 */
int update_ftrace_direct_add(struct ftrace_ops *ops, struct ftrace_hash *hash)
{
	LIST_HEAD(targets);
	int err;

	if (!ftrace_hash_count(hash))
		return -EINVAL;
	if (ftrace_is_dead())
		return -ENODEV;

	guard(mutex)(&poketrace_direct_lock);
	scoped_guard(mutex, &ftrace_lock) {
		poketrace_recheck_set_aside();
		err = client_of(ops) ? 0 : register_empty(ops);
		err = err ?: add_pairs(client_of(ops), hash, &targets);
		if (!err)
			put_in_force(&targets);
		settle(&targets);
	}
	unregister_if_empty(ops);
	return err;
}

/*
 * Collects in @targets the targets of @client for the sites in @hash, and sets their ->wanted. For
 * a removal, each pair must also give the address that is in force. A site that has gone with its
 * module is skipped.
 */
static int find_targets(struct poketrace_client *client, struct ftrace_hash *hash, bool removes,
			struct list_head *targets)
{
	struct ftrace_func_entry *pair;
	struct poketrace_text *text;

	if (!client || !ftrace_hash_count(hash))
		return -EINVAL;
	poketrace_recheck_set_aside();
	poketrace_for_each_pair(pair, hash) {
		struct poketrace_target *target = poketrace_target_at(pair->ip);

		if (!target && !poketrace_site_at(pair->ip, &text))
			continue;
		if (!target || target->client != client || !target->wanted || !pair->direct ||
		    poketrace_hash_find(hash, pair->ip) != pair ||
		    (removes && target->in_force != pair->direct))
			return -EINVAL;
		target->wanted = removes ? 0 : pair->direct;
		list_add(&target->link, targets);
	}
	return 0;
}

/*
 * Call this after put_in_force() for a removal, when each site that still has a target is stuck. If
 * that target is a BPF image, the removal is finished when the site is restored, and stuck_images.c
 * keeps the image until then. Any other target stays, and makes this return -EIO.
 */
static int leave_stuck_sites(struct list_head *targets)
{
	struct poketrace_target *target, *next;
	int err = 0;

	list_for_each_entry_safe(target, next, targets, link) {
		if (!target->in_force)
			continue;
		if (is_bpf_text_address(ftrace_jmp_get(target->in_force))) {
			target->wanted = 0;
			list_del(&target->link);
		} else {
			err = -EIO;
		}
	}
	return err;
}

/**
 * update_ftrace_direct_del - take the direct targets of functions away
 * @ops: registered by update_ftrace_direct_add(). It is unregistered with its last site.
 * @hash: pairs of a site and its present target, with the same mark
 *
 * Needs no memory. Tasks may still be in the targets when this returns.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @hash is empty or has a pair that @ops does not; or -EIO if another
 * patcher has covered the call of a target that is not BPF's. That pair then stays, and the
 * others go.
 */
int update_ftrace_direct_del(struct ftrace_ops *ops, struct ftrace_hash *hash)
{
	LIST_HEAD(targets);
	int err;

	guard(mutex)(&poketrace_direct_lock);
	scoped_guard(mutex, &ftrace_lock) {
		err = find_targets(client_of(ops), hash, true, &targets) ?:
		      patch_sites(client_of(ops), &targets, false);
		if (!err && !put_in_force(&targets))
			err = leave_stuck_sites(&targets);
		settle(&targets);
	}
	unregister_if_empty(ops);
	return err;
}

static int retarget(struct poketrace_client *client, struct list_head *targets)
{
	struct poketrace_target *target;

	list_for_each_entry(target, targets, link) {
		struct poketrace_text *text;
		struct poketrace_site *site = poketrace_site_at(target->ip, &text);
		int err = poketrace_check_retarget(text, site);

		if (err)
			return err;
	}
	patch_sites(client, targets, false);
	if (put_in_force(targets))
		return 0;
	/*
	 * A site was set aside after the check, and the other patcher may bring its call of the old
	 * target back. Undo the change on all sites.
	 */
	patch_sites(client, targets, false);
	put_in_force(targets);
	return -EIO;
}

static int modify(struct ftrace_ops *ops, struct ftrace_hash *hash)
{
	LIST_HEAD(targets);
	int err;

	lockdep_assert_held(&poketrace_direct_lock);
	guard(mutex)(&ftrace_lock);
	err = find_targets(client_of(ops), hash, false, &targets) ?:
	      retarget(client_of(ops), &targets);
	settle(&targets);
	return err;
}

/**
 * update_ftrace_direct_mod - switch functions to other direct targets
 * @ops: registered by update_ftrace_direct_add()
 * @hash: pairs of a site that @ops has and its new target
 * @do_direct_lock: false only while ->ops_func() handles one of the two _PEER commands
 *
 * Needs no memory, and misses no call. Tasks may still be in the old targets when this returns.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @hash is empty or has a site that @ops does not; or another error
 * of modify_ftrace_direct(). On an error every site has its old target.
 */
int update_ftrace_direct_mod(struct ftrace_ops *ops, struct ftrace_hash *hash, bool do_direct_lock)
{
	if (!do_direct_lock)
		return modify(ops, hash);
	guard(mutex)(&poketrace_direct_lock);
	return modify(ops, hash);
}
