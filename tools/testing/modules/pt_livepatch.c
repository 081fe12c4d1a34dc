// SPDX-License-Identifier: GPL-2.0
/* Patches pt_target_c(), pt_target_many(), /proc/version and a hook that fmod_ret can use. */
#include <linux/livepatch.h>
#include <linux/seq_file.h>

#include "pt_target.h"

/* Read through this module's TOC on powerpc. */
static long gain = 42;

static long patched_c(long value)
{
	return value + READ_ONCE(gain);
}

static long patched_many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
			 long j)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j +
	       READ_ONCE(gain) - 1;
}

static int patched_version(struct seq_file *m, void *v)
{
	seq_puts(m, "patched\n");
	return 0;
}

static int __maybe_unused refuse_nice(struct task_struct *task, int nice)
{
	return -EPERM;
}

static struct klp_func target_funcs[] = {
	{ .old_name = "pt_target_c", .new_func = patched_c },
	{ .old_name = "pt_target_many", .new_func = patched_many },
	{}
};

static struct klp_func kernel_funcs[] = {
	{ .old_name = "version_proc_show", .new_func = patched_version },
#ifdef CONFIG_SECURITY
	{ .old_name = "security_task_setnice", .new_func = refuse_nice },
#endif
	{}
};

static struct klp_object objects[] = {
	{ .name = "pt_target", .funcs = target_funcs },
	{ .funcs = kernel_funcs },
	{}
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init pt_livepatch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(pt_livepatch_init);

static void __exit pt_livepatch_exit(void) { }
module_exit(pt_livepatch_exit);

MODULE_DESCRIPTION("poketrace test: a live patch");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
