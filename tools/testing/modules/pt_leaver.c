// SPDX-License-Identifier: GPL-2.0
/* Its callback is slow, and its code and its ops go as soon as unregistering returns. */
#include <linux/delay.h>

#include "pt_target.h"

static unsigned long hits;
module_param(hits, ulong, 0444);

static notrace void linger(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	hits++;
	mdelay(2);
	WRITE_ONCE(ops->private, NULL);
}

static struct ftrace_ops leaver = { .func = linger };

static int __init pt_leaver_init(void)
{
	return ftrace_set_filter_ip(&leaver, (unsigned long)pt_target_a, 0, 1) ?:
	       register_ftrace_function(&leaver);
}
module_init(pt_leaver_init);

static void __exit pt_leaver_exit(void)
{
	unregister_ftrace_function(&leaver);
	ftrace_free_filter(&leaver);
}
module_exit(pt_leaver_exit);

MODULE_DESCRIPTION("poketrace test: a callback whose module unloads");
MODULE_LICENSE("GPL");
