/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SUBOPS_H
#define _POKETRACE_SUBOPS_H

#include "../plan/client.h"

/*
 * One registration of a subop, for the poketrace_ops file. A subop has no client of its own in
 * which to keep who registered it.
 */
struct poketrace_subop {
	struct list_head link;
	struct ftrace_ops *ops;
	struct poketrace_client *manager;
	u64 serial;
	struct poketrace_origin origin;
};

/* All registered subops, oldest first. Under ftrace_lock. */
extern struct list_head poketrace_subops;

#endif /* _POKETRACE_SUBOPS_H */
