// SPDX-License-Identifier: GPL-2.0
/* The manual's example of an oops whose cause only a flight recorder shows. Write to "crash". */
#include <linux/module.h>

static bool is_missing = true;
static long value;

static noinline __noclone long pt_store(long *where)
{
	WRITE_ONCE(*where, 1);
	return READ_ONCE(value);
}

static noinline __noclone long *pt_look_up(void)
{
	return READ_ONCE(is_missing) ? NULL : &value;
}

static int crash(const char *text, const struct kernel_param *param)
{
	/* The task dies with the parameter's file in use, for which rmmod would wait. */
	__module_get(THIS_MODULE);
	return pt_store(pt_look_up()) ? 0 : -EIO;
}
module_param_call(crash, crash, NULL, NULL, 0200);

MODULE_DESCRIPTION("poketrace example: an oops for the flight recorder");
MODULE_LICENSE("GPL");
