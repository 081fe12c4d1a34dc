// SPDX-License-Identifier: GPL-2.0
/* A module that comes and goes under a tracer. It calls its functions as it loads. */
#include <linux/module.h>

static int calls;

static noinline __noclone void pt_late_work(void)
{
	WRITE_ONCE(calls, calls + 1);
}

static noinline __noclone void pt_twin(void)
{
	WRITE_ONCE(calls, calls + 2);
}

static bool refuse;
module_param(refuse, bool, 0);

/* Without __used, Clang keeps only the alias init_module as its name. */
static int __init __used pt_late_init(void)
{
	for (int i = 0; i < 3; i++)
		pt_late_work();
	pt_twin();
	return refuse ? -ENXIO : 0;
}
module_init(pt_late_init);

static void __exit pt_late_exit(void)
{
	pt_late_work();
}
module_exit(pt_late_exit);

MODULE_DESCRIPTION("poketrace test: a module that is loaded late");
MODULE_LICENSE("GPL");
