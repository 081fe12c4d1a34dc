/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PERF_FUNCTION_EVENT_H
#define _POKETRACE_PERF_FUNCTION_EVENT_H

#include <linux/perf_event.h>

/**
 * struct poketrace_function_event - an opened ftrace:function event and its inheritors
 * @ops: registered from open to close, and parked while none of them is enabled
 * @event: the one that the user opened
 * @scheduled: those that run on each CPU
 * @link: in the list that poketrace_perf_settle() goes through
 * @attached: the ops is on all of its sites
 */
struct poketrace_function_event {
	struct ftrace_ops ops;
	struct perf_event *event;
	struct hlist_head __percpu *scheduled;
	struct list_head link;
	bool attached;
};

void poketrace_settle_add(struct poketrace_function_event *function);
void poketrace_settle_remove(struct poketrace_function_event *function);

#endif /* _POKETRACE_PERF_FUNCTION_EVENT_H */
