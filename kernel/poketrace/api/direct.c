// SPDX-License-Identifier: GPL-2.0
/*
 * Direct calls with one target for all sites of an ops. If the ops is alone on a site, the site
 * calls the target itself. Beside other ops it is an ordinary client, whose callback tells the
 * trampoline to enter the target after all callbacks have run.
 */
#include <linux/filter.h>
#include <linux/kprobes.h>

#include "../sync/grace.h"
#include "../update/negotiate.h"
#include "../update/route.h"
#include "../update/transaction.h"
#include "direct.h"
#include "ops.h"

/*
 * BPF frees an old image only after Tasks RCU. Stock waits for that at each detach, which keeps
 * images from piling up. To bound them here too, one detach in this many waits.
 */
#define DETACHES_PER_WAIT 1024

/* Tools that read enabled_functions know a direct call by this name. */
static void call_direct_funcs(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	arch_ftrace_set_direct_caller(fregs, READ_ONCE(ops->direct_call));
}
NOKPROBE_SYMBOL(call_direct_funcs);

/*
 * Makes detach wait for Tasks RCU if the target's owner may free it afterwards. That is not needed
 * for code in vmlinux, nor for a BPF image, which BPF keeps until no task is in it.
 */
static void protect_target(struct poketrace_client *client, unsigned long addr)
{
	addr = ftrace_jmp_get(addr);
	if (!core_kernel_text(addr) && !is_bpf_text_address(addr))
		client->needs_grace = true;
}

static bool is_registered_direct(const struct ftrace_ops *ops)
{
	return ops->flags & FTRACE_OPS_FL_DIRECT && ops->flags & FTRACE_OPS_FL_ENABLED &&
	       !poketrace_client_of(ops)->targets_each_site;
}

/* Can the site be taken off its direct target, and given a new one? */
int poketrace_check_retarget(struct poketrace_text *text, struct poketrace_site *site)
{
	poketrace_site_check(text, site);
	return poketrace_site_is_stuck(site) ? -EIO : poketrace_negotiate_target(text, site);
}

static int check_sites(struct poketrace_client *client)
{
	unsigned long ip;

	poketrace_recheck_set_aside();
	poketrace_for_each_ip(ip, poketrace_selection_of(client->callee.ops->func_hash).filter) {
		struct poketrace_text *text;
		struct poketrace_site *site = poketrace_site_at(ip, &text);
		int err = site ? poketrace_check_retarget(text, site) : 0;

		if (err)
			return err;
	}
	return client->stuck_sites ? -EIO : 0;
}

/* Undoes what poketrace_attach_direct() did to @ops, so that it can be registered again. */
static void make_plain(struct ftrace_ops *ops)
{
	ops->func = NULL;
	ops->flags &= ~FTRACE_OPS_FL_DIRECT;
}

/* Registers @ops as a direct ops. @func is the callback, which sets the target of each call. */
int poketrace_attach_direct(struct ftrace_ops *ops, ftrace_func_t func)
{
	int err;

	ops->func = func;
	/*
	 * With these flags, Linux's helper would be called and would read ->func. But make_plain()
	 * clears that while a call may still be running.
	 */
	ops->flags &= ~(FTRACE_OPS_FL_RECURSION | FTRACE_OPS_FL_RCU);
	ops->flags |= FTRACE_OPS_FL_DIRECT;
	err = poketrace_attach(ops, 0);
	if (err)
		make_plain(ops);
	return err;
}

struct poketrace_client *poketrace_detach_direct(struct ftrace_ops *ops)
{
	struct poketrace_client *client = poketrace_detach(ops);

	make_plain(ops);
	return client;
}

/**
 * register_ftrace_direct - have functions call a trampoline of the caller's own
 * @ops: has a filter that names each function, no notrace set and no ->func
 * @addr: the trampoline, which must save the registers that it uses. With the mark of
 *        ftrace_jmp_set(), it is jumped to and not called.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @ops is registered or not as described, or @addr is zero; -EBUSY
 * if one of the functions has a direct call already, or has an IPMODIFY ops while @ops
 * has no ->ops_func(); the error of ->ops_func(); or one of register_ftrace_function().
 */
int register_ftrace_direct(struct ftrace_ops *ops, unsigned long addr)
{
	int err;

	guard(mutex)(&poketrace_direct_lock);
	guard(mutex)(&ftrace_lock);
	if (!addr || ops->func || !(ops->flags & FTRACE_OPS_FL_INITIALIZED) ||
	    ops->flags & (FTRACE_OPS_FL_ENABLED | FTRACE_OPS_FL_IPMODIFY))
		return -EINVAL;

	ops->direct_call = addr;
	err = poketrace_attach_direct(ops, call_direct_funcs);
	if (!err)
		protect_target(poketrace_client_of(ops), addr);
	return err;
}
EXPORT_SYMBOL_GPL(register_ftrace_direct);

/**
 * unregister_ftrace_direct - stop the calls that register_ftrace_direct() started
 * @ops: the registered ops
 * @addr: not used
 * @free_filters: also call ftrace_free_filter()
 *
 * If @ops has ever had a trampoline that is neither in vmlinux nor BPF's, this waits for
 * Tasks RCU. The caller may then free those, provided that no task sleeps in them.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @ops is not registered for direct calls; or -EIO if another
 * patcher has covered a call of the trampoline, and may bring it back. The trampoline
 * must then not be freed. @ops is unregistered all the same, because callers free it
 * whatever this returns.
 */
int unregister_ftrace_direct(struct ftrace_ops *ops, unsigned long addr, bool free_filters)
{
	static unsigned int nr_detaches;
	struct poketrace_client *client;
	int err;

	scoped_guard(mutex, &poketrace_direct_lock) {
		guard(mutex)(&ftrace_lock);
		if (!is_registered_direct(ops))
			return -EINVAL;
		if (!(++nr_detaches % DETACHES_PER_WAIT))
			poketrace_client_of(ops)->needs_grace = true;
		client = poketrace_detach_direct(ops);
		err = client->stuck_sites ? -EIO : 0;
	}
	/*
	 * BPF frees an image after Tasks RCU, which ignores idle tasks. On this architecture an
	 * idle task can be in an image, so wait for those here.
	 */
	if (!IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR) && !client->needs_grace)
		poketrace_make_all_cpus_schedule();
	poketrace_finish_detach(client);
	if (free_filters)
		ftrace_free_filter(ops);
	return err;
}
EXPORT_SYMBOL_GPL(unregister_ftrace_direct);

static void retarget(struct poketrace_client *client, unsigned long addr)
{
	WRITE_ONCE(client->callee.ops->direct_call, addr);
	poketrace_update(client, client->callee.ops);
	protect_target(client, addr);
}

/**
 * modify_ftrace_direct_nolock - modify_ftrace_direct(), for ->ops_func() as a peer
 * @ops: the registered ops
 * @addr: the new trampoline
 *
 * Context: Only while ->ops_func() handles one of the two _PEER commands. It would
 * deadlock under FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_SELF, where an owner that needs
 * another trampoline returns -EAGAIN instead.
 * Return: as for modify_ftrace_direct().
 */
int modify_ftrace_direct_nolock(struct ftrace_ops *ops, unsigned long addr)
{
	struct poketrace_client *client;
	unsigned long old;
	int err;

	lockdep_assert_held(&poketrace_direct_lock);
	guard(mutex)(&ftrace_lock);
	if (!addr || !is_registered_direct(ops))
		return -EINVAL;
	client = poketrace_client_of(ops);
	err = check_sites(client);
	if (err)
		return err;

	old = ops->direct_call;
	retarget(client, addr);
	if (!client->stuck_sites)
		return 0;
	/*
	 * A site was set aside after the check, and the other patcher may bring its call of the old
	 * target back. Undo the change, so that the owner keeps that target.
	 */
	retarget(client, old);
	return -EIO;
}
EXPORT_SYMBOL_GPL(modify_ftrace_direct_nolock);

/**
 * modify_ftrace_direct - switch the functions of a direct ops to another trampoline
 * @ops: the registered ops
 * @addr: the new trampoline
 *
 * No call is missed: each goes to the old trampoline or the new one. Tasks may still
 * be in the old one when this returns.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if @ops is not registered for direct calls, or @addr is zero; or
 * -EIO if another patcher has covered one of its calls. If one of the functions has an
 * IPMODIFY ops, also the error of ->ops_func(), or -EBUSY without that.
 */
int modify_ftrace_direct(struct ftrace_ops *ops, unsigned long addr)
{
	guard(mutex)(&poketrace_direct_lock);
	return modify_ftrace_direct_nolock(ops, addr);
}
EXPORT_SYMBOL_GPL(modify_ftrace_direct);
