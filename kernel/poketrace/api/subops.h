/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SUBOPS_H
#define _POKETRACE_SUBOPS_H

#include "../plan/client.h"

/* One registration of a subop. It has no client of its own to say who made it. */
struct poketrace_subop {
	struct list_head link;
	struct ftrace_ops *ops;
	struct poketrace_client *manager;
	u64 serial;
	struct poketrace_origin origin;
};

/* Oldest first. Under ftrace_lock. */
extern struct list_head poketrace_subops;

#endif /* _POKETRACE_SUBOPS_H */
