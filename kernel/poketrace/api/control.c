// SPDX-License-Identifier: GPL-2.0
/* The switches for the whole engine: ftrace_kill() and kernel.ftrace_enabled. */
#include <linux/kprobes.h>
#include <linux/sysctl.h>

#include "../update/route.h"
#include "../update/transaction.h"
#include "trace.h"

#ifndef POKETRACE_CAN_SWITCH_OFF
#define POKETRACE_CAN_SWITCH_OFF	false
#endif

/*
 * kexec and the startup selftests write this directly, and expect no patching to follow. So what
 * sites call depends on poketrace_switched_on instead.
 */
int ftrace_enabled __read_mostly = 1;
static bool killed __read_mostly;

/* A panic calls this, so it patches nothing. It only makes the engine refuse new users. */
void ftrace_kill(void)
{
	WRITE_ONCE(killed, true);
	WRITE_ONCE(ftrace_enabled, 0);
	kprobe_ftrace_kill();
}

int ftrace_is_dead(void)
{
	return READ_ONCE(killed);
}

static bool has_permanent_client(void)
{
	struct poketrace_client *client;

	list_for_each_entry(client, &poketrace_clients, link) {
		if (client->flags & FTRACE_OPS_FL_PERMANENT)
			return true;
	}
	return false;
}

static int handle_ftrace_enabled(const struct ctl_table *table, int write, void *buffer,
				 size_t *lenp, loff_t *ppos)
{
	int value, err;
	const struct ctl_table copy = { .data = &value, .maxlen = sizeof(value) };

	if (ftrace_is_dead())
		return -ENODEV;

	guard(mutex)(&ftrace_lock);
	value = ftrace_enabled;
	err = proc_dointvec(&copy, write, buffer, lenp, ppos);
	if (err || !write)
		return err;
	/* Linux 7.3 refuses a zero, since probes would still be accepted but would never fire. */
	if (!value && !POKETRACE_CAN_SWITCH_OFF)
		return -EOPNOTSUPP;
	if (!value && has_permanent_client())
		return -EBUSY;

	ftrace_enabled = value;
	if (poketrace_switched_on != !!value) {
		poketrace_switched_on = value;
		poketrace_repair();
	}
	return 0;
}

static const struct ctl_table sysctls[] = {
	{
		.procname	= "ftrace_enabled",
		.maxlen		= sizeof(int),
		.mode		= 0644,
		.proc_handler	= handle_ftrace_enabled,
	},
};

static int __init register_sysctls(void)
{
	register_sysctl_init("kernel", sysctls);
	return 0;
}
early_initcall(register_sysctls);
