/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DEFERRED_FREE_H
#define _POKETRACE_DEFERRED_FREE_H

#include <linux/llist.h>

/*
 * This is embedded in an object as struct rcu_head is. @release runs under ftrace_lock, and objects
 * are released in no particular order.
 */
struct poketrace_deferred_free {
	struct llist_node node;
	void (*release)(struct poketrace_deferred_free *deferred);
};

/*
 * Frees data whose readers have preemption off, perhaps where RCU is not watching. @bytes counts
 * towards the cap that poketrace_throttle_frees() enforces.
 */
void poketrace_defer_free(struct poketrace_deferred_free *deferred,
			  void (*release)(struct poketrace_deferred_free *deferred), size_t bytes);

/*
 * Frees code. A task can be preempted in code, so this also waits for Tasks RCU. There is no cap
 * here: the caller has to limit how much code waits.
 */
void poketrace_defer_code_free(struct poketrace_deferred_free *deferred,
			       void (*release)(struct poketrace_deferred_free *deferred));

void poketrace_throttle_frees(void);
void poketrace_wait_and_free(void);
void poketrace_start_frees(void);

#endif /* _POKETRACE_DEFERRED_FREE_H */
