// SPDX-License-Identifier: GPL-2.0
/*
 * Direct calls with a target for each site. Write "FUNCTION [SITE TARGET]..." to "call",
 * all as hexadecimal addresses, where FUNCTION is one of update_ftrace_direct_*().
 * The container's functions are not exported either, so they come as parameters.
 */
#include <linux/objtool.h>

#include "pt_target.h"

static unsigned long alloc_hash, add_entry, free_hash;
module_param(alloc_hash, ulong, 0);
module_param(add_entry, ulong, 0);
module_param(free_hash, ulong, 0);

static struct ftrace_ops ops;

/* Linux never calls these functions through a pointer, so it has erased their kCFI hashes. */
static __nocfi int call_update(const char *text, const struct kernel_param *param)
{
	/* The other two ignore the last argument. */
	typeof(update_ftrace_direct_mod) *update;
	unsigned long site, target;
	struct ftrace_hash *hash;
	int len, err = 0;

	if (sscanf(text, "%lx%n", (unsigned long *)&update, &len) != 1)
		return -EOPNOTSUPP;
	hash = ((typeof(alloc_ftrace_hash) *)alloc_hash)(FTRACE_HASH_DEFAULT_BITS);
	if (!hash)
		return -ENOMEM;
	for (text += len; !err && sscanf(text, "%lx %lx%n", &site, &target, &len) == 2; text += len) {
		if (!((typeof(add_ftrace_hash_entry_direct) *)add_entry)(hash, site, target))
			err = -ENOMEM;
	}
	err = err ?: update(&ops, hash, true);
	((typeof(free_ftrace_hash) *)free_hash)(hash);
	return err;
}
ANNOTATE_NOCFI_SYM(call_update);
pt_command(call, call_update);

static void __exit pt_pairs_exit(void)
{
	WARN_ON(ops.flags & FTRACE_OPS_FL_ENABLED);
}
module_exit(pt_pairs_exit);

MODULE_DESCRIPTION("poketrace test: a direct target for each site");
MODULE_LICENSE("GPL");
