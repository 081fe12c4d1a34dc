// SPDX-License-Identifier: GPL-2.0
/*
 * Direct calls. Alone on a site, the target is called from the site. Beside other
 * ops it is an ordinary client, whose callback names the target to enter last.
 */
#include <linux/filter.h>
#include <linux/kprobes.h>

#include "negotiate.h"
#include "ops.h"
#include "transaction.h"

static void name_target(unsigned long ip, unsigned long parent_ip,
			struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	arch_ftrace_set_direct_caller(fregs, READ_ONCE(ops->direct_call));
}
NOKPROBE_SYMBOL(name_target);

/* vmlinux stays, and BPF waits before it frees an image. Other owners rely on us. */
static void note_target(struct poketrace_client *client, unsigned long addr)
{
	client->direct = addr;
	if (!core_kernel_text(addr) && !is_bpf_text_address(addr))
		client->needs_grace = true;
}

static bool is_registered_direct(const struct ftrace_ops *ops)
{
	return ops->flags & FTRACE_OPS_FL_DIRECT && ops->flags & FTRACE_OPS_FL_ENABLED;
}

/* A new target has agreed to nothing yet. */
static int negotiate(struct ftrace_ops *ops)
{
	return poketrace_negotiate_direct(ops, poketrace_selection_of(ops->func_hash).filter, NULL);
}

/* So that the ops can be registered again. */
static void make_plain(struct ftrace_ops *ops)
{
	ops->func = NULL;
	ops->flags &= ~FTRACE_OPS_FL_DIRECT;
}

int register_ftrace_direct(struct ftrace_ops *ops, unsigned long addr)
{
	int err;

	guard(mutex)(&poketrace_direct_lock);
	guard(mutex)(&ftrace_lock);
	if (!addr || ops->func || !(ops->flags & FTRACE_OPS_FL_INITIALIZED) ||
	    ops->flags & (FTRACE_OPS_FL_ENABLED | FTRACE_OPS_FL_IPMODIFY))
		return -EINVAL;

	err = negotiate(ops);
	if (err)
		return err;

	ops->func = name_target;
	ops->flags |= FTRACE_OPS_FL_DIRECT;
	ops->direct_call = addr;
	err = poketrace_attach(ops, 0);
	if (err)
		make_plain(ops);
	else
		note_target(poketrace_client_of(ops), addr);
	return err;
}
EXPORT_SYMBOL_GPL(register_ftrace_direct);

int unregister_ftrace_direct(struct ftrace_ops *ops, unsigned long addr, bool free_filters)
{
	struct poketrace_client *client;

	scoped_guard(mutex, &poketrace_direct_lock) {
		guard(mutex)(&ftrace_lock);
		client = is_registered_direct(ops) ? poketrace_detach(ops) : NULL;
		if (!client)
			return -EINVAL;
		make_plain(ops);
	}
	poketrace_finish_detach(client);
	if (free_filters)
		ftrace_free_filter(ops);
	return 0;
}
EXPORT_SYMBOL_GPL(unregister_ftrace_direct);

/* For ->ops_func(), which runs with the direct lock held. No call is missed. */
int modify_ftrace_direct_nolock(struct ftrace_ops *ops, unsigned long addr)
{
	int err;

	lockdep_assert_held(&poketrace_direct_lock);
	guard(mutex)(&ftrace_lock);
	if (!addr || !is_registered_direct(ops))
		return -EINVAL;
	err = negotiate(ops);
	if (err)
		return err;

	WRITE_ONCE(ops->direct_call, addr);
	poketrace_update(poketrace_client_of(ops), ops);
	note_target(poketrace_client_of(ops), addr);
	return 0;
}
EXPORT_SYMBOL_GPL(modify_ftrace_direct_nolock);

int modify_ftrace_direct(struct ftrace_ops *ops, unsigned long addr)
{
	guard(mutex)(&poketrace_direct_lock);
	return modify_ftrace_direct_nolock(ops, addr);
}
EXPORT_SYMBOL_GPL(modify_ftrace_direct);
