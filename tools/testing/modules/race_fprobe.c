// SPDX-License-Identifier: GPL-2.0
/* Unregistering an fprobe while its exit handler runs. */
#include <linux/delay.h>
#include <linux/fprobe.h>

#include "race.h"

static bool in_handler;

/* A pt_regs or an ftrace_regs, by the version of Linux. */
#ifdef CONFIG_HAVE_FTRACE_GRAPH_FUNC
#define probe_regs ftrace_regs
#else
#define probe_regs pt_regs
#endif

static void linger(struct fprobe *probe, unsigned long ip, unsigned long ret_ip,
		   struct probe_regs *regs, void *data)
{
	WRITE_ONCE(in_handler, true);
	mdelay(100);
	WRITE_ONCE(in_handler, false);
}

static long call_once(long value)
{
	return value ? 0 : pt_target_a(value);
}

/* On CPU 0. */
int race_fprobe(int unused)
{
	struct fprobe probe = { .exit_handler = linger };
	struct caller caller = {};
	int err = register_fprobe(&probe, "pt_target_a", NULL);

	if (err)
		return err;
	err = race_start_caller(&caller, call_once, 1);
	while (!err && !READ_ONCE(in_handler))
		usleep_range(100, 200);
	err = unregister_fprobe(&probe) ?: err ?: pt_expect(!READ_ONCE(in_handler));
	race_stop_caller(&caller);
	return err;
}
