/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RECLAIM_H
#define _POKETRACE_RECLAIM_H

#include <linux/llist.h>

/* Something that is freed later. @release runs under ftrace_lock, in no particular order. */
struct poketrace_grave {
	struct llist_node node;
	void (*release)(struct poketrace_grave *grave);
};

/* For @bytes of data that is read with preemption off, perhaps where RCU is not watching. */
void poketrace_bury(struct poketrace_grave *grave,
		    void (*release)(struct poketrace_grave *grave), size_t bytes);

/* For code, in which a task can also be preempted. Its owner bounds how much there is. */
void poketrace_bury_code(struct poketrace_grave *grave,
			 void (*release)(struct poketrace_grave *grave));

void poketrace_limit_buried(void);
void poketrace_wait_for_grace(void);
void poketrace_wait_and_reclaim(void);
void poketrace_reclaim_start(void);

#endif /* _POKETRACE_RECLAIM_H */
