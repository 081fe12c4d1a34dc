// SPDX-License-Identifier: GPL-2.0
/* Patches pt_live(), which the thread of pt_unwind never leaves. */
#include <linux/livepatch.h>
#include <linux/module.h>

static long patched_live(long value)
{
	return value;
}

static struct klp_func funcs[] = { { .old_name = "pt_live", .new_func = patched_live }, {} };
static struct klp_object objects[] = { { .name = "pt_unwind", .funcs = funcs }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init pt_busy_patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(pt_busy_patch_init);

static void __exit pt_busy_patch_exit(void) { }
module_exit(pt_busy_patch_exit);

MODULE_DESCRIPTION("poketrace test: a live patch of a function that is in use");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
