/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DEFERRED_FREE_H
#define _POKETRACE_DEFERRED_FREE_H

#include <linux/llist.h>

/* Like struct rcu_head. @release runs under ftrace_lock, in no particular order. */
struct poketrace_deferred_free {
	struct llist_node node;
	void (*release)(struct poketrace_deferred_free *deferred);
};

/* For @bytes of data that is read with preemption off, perhaps where RCU is not watching. */
void poketrace_defer_free(struct poketrace_deferred_free *deferred,
			  void (*release)(struct poketrace_deferred_free *deferred), size_t bytes);

/* For code, in which a task can also be preempted. Its owner bounds how much there is. */
void poketrace_defer_code_free(struct poketrace_deferred_free *deferred,
			       void (*release)(struct poketrace_deferred_free *deferred));

void poketrace_throttle_frees(void);
void poketrace_wait_and_free(void);
void poketrace_start_frees(void);

#endif /* _POKETRACE_DEFERRED_FREE_H */
