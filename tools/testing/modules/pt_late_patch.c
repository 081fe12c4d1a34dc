// SPDX-License-Identifier: GPL-2.0
/* A live patch that calls into the module which it patches. See programs/link_late.c. */
#include <linux/livepatch.h>

#include "pt_target.h"

static long late_patched_c(long value)
{
	return pt_target_b(value) + 41;
}

static struct klp_func funcs[] = {
	{ .old_name = "pt_target_c", .new_func = late_patched_c },
	{}
};

static struct klp_object objects[] = {
	{ .name = "pt_target", .funcs = funcs },
	{}
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init pt_late_patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(pt_late_patch_init);

static void __exit pt_late_patch_exit(void) { }
module_exit(pt_late_patch_exit);

MODULE_DESCRIPTION("poketrace test: a live patch with a late relocation");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
