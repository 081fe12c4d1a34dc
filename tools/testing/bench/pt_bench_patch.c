// SPDX-License-Identifier: GPL-2.0
/* A live patch of 100 functions. */
#include <linux/livepatch.h>
#include <linux/module.h>

#include "pt_bench.h"

static void replacement(void)
{
	barrier();
}

#define PATCH_TARGET(n) { .old_name = "pt_bench_" #n, .new_func = replacement },

static struct klp_func funcs[] = { HUNDRED(PATCH_TARGET, 1) {} };
static struct klp_object objects[] = { { .name = "pt_bench", .funcs = funcs }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init pt_bench_patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(pt_bench_patch_init);

static void __exit pt_bench_patch_exit(void) { }
module_exit(pt_bench_patch_exit);

MODULE_DESCRIPTION("poketrace benchmark: a live patch");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
