// SPDX-License-Identifier: GPL-2.0
/* Stands for a user's own module. Its parameters choose a way to go wrong as it loads. */
#include <linux/module.h>
#include <linux/sched.h>

static bool grumble, warn, oops, stall, doze;
module_param(grumble, bool, 0);
module_param(warn, bool, 0);
module_param(oops, bool, 0);
module_param(stall, bool, 0);
module_param(doze, bool, 0);

static int *nowhere;

static int __init pt_user_init(void)
{
	if (grumble) {
		pr_err("Unable to handle request 7\n");
		pr_warn("WARNING: fan is slow\n");
		pr_err("BUG: in the firmware. Oops: retrying after a soft lockup of the fan\n");
	}
	WARN_ON(warn);
	if (oops)
		WRITE_ONCE(*READ_ONCE(nowhere), 1);

	if (doze) {
		preempt_disable();
		schedule_timeout_uninterruptible(1);
		/* Linux has reported that, and has enabled preemption again. */
	}

	preempt_disable();
	/* Not cpu_relax(), with which emulated time would crawl. */
	while (READ_ONCE(stall))
		barrier();
	preempt_enable();
	return 0;
}
module_init(pt_user_init);

MODULE_DESCRIPTION("poketrace test: a user's own module");
MODULE_LICENSE("GPL");
