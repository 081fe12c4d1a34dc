/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RECLAIM_H
#define _POKETRACE_RECLAIM_H

#include <linux/llist.h>

/*
 * Memory that a lockless reader may still hold. @release runs under ftrace_lock
 * once every CPU, idle or not, has left the code that it ran with preemption
 * off, every preempted task has run on, and the dispatcher has drained. It runs
 * in the worker or in a detaching task, in no particular order.
 */
struct poketrace_grave {
	struct llist_node node;
	void (*release)(struct poketrace_grave *grave);
};

void poketrace_bury(struct poketrace_grave *grave,
		    void (*release)(struct poketrace_grave *grave));
void poketrace_wait_for_grace(void);
void poketrace_wait_and_reclaim(void);
void poketrace_reclaim_start(void);

#endif /* _POKETRACE_RECLAIM_H */
