// SPDX-License-Identifier: GPL-2.0
/* Switches for the whole engine. */
#include <linux/kprobes.h>
#include <linux/sysctl.h>

#include "../update/route.h"
#include "../update/transaction.h"
#include "trace.h"

#ifndef POKETRACE_CAN_SWITCH_OFF
#define POKETRACE_CAN_SWITCH_OFF	false
#endif

/* kexec and the selftests write this too, and expect no patching. */
int ftrace_enabled __read_mostly = 1;
static bool killed __read_mostly;

/* For a panic. It patches nothing: it only refuses new users. */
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
	/* Probes would go on being accepted, and never fire. */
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
