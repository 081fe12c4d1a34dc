// SPDX-License-Identifier: GPL-2.0
/* perf's ftrace:function event: its callback, its filter, and its part in a context switch. */
#include <linux/poketrace.h>
#include <linux/slab.h>

#include "../ops.h"
#include "../selection.h"
#include "function_event.h"

/* perf wants the raw sample and its 32-bit length to fill whole 64-bit words. */
#define SAMPLE_SIZE	(ALIGN(sizeof(struct ftrace_entry) + sizeof(u32), 8) - sizeof(u32))

/* The gate is open while this is not zero. */
static DEFINE_PER_CPU(unsigned int, nr_scheduled);

/* An event's own ftrace_ops is never registered. It holds this, and a filter being set. */
static struct poketrace_function_event *function_of(const struct perf_event *event)
{
	return (event->parent ?: event)->ftrace_ops.private;
}

static __always_inline void submit(unsigned long ip, unsigned long parent_ip,
				   struct hlist_head *events)
{
	struct pt_regs regs = {};
	struct ftrace_entry *sample;
	int context;

	sample = perf_trace_buf_alloc(SAMPLE_SIZE, NULL, &context);
	if (!sample)
		return;
	sample->ip = ip;
	sample->parent_ip = parent_ip;
	perf_fetch_caller_regs(&regs);
	perf_trace_buf_submit(sample, SAMPLE_SIZE, context, TRACE_FN, 1, &regs, events, NULL);
}

static void perf_function_call(unsigned long ip, unsigned long parent_ip,
			       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct poketrace_function_event *function = ops->private;
	int recursion = ftrace_test_recursion_trylock(ip, parent_ip);
	struct hlist_head *events;

	if (recursion < 0)
		return;
	events = this_cpu_ptr(function->scheduled);
	/* Until it is attached, the calls are those of the patching itself. */
	if (!hlist_empty(events) && READ_ONCE(function->attached) && rcu_is_watching())
		submit(ip, parent_ip, events);
	ftrace_test_recursion_unlock(recursion);
}

static int open_function(struct perf_event *event)
{
	struct poketrace_function_event *function = kzalloc(sizeof(*function), GFP_KERNEL);
	int err = -ENOMEM;

	if (!function)
		return -ENOMEM;
	function->event = event;
	function->ops.func = perf_function_call;
	function->ops.private = function;
	function->scheduled = alloc_percpu(struct hlist_head);
	if (function->scheduled) {
		guard(mutex)(&ftrace_lock);
		err = poketrace_attach(&function->ops,
				       POKETRACE_ATTACH_GATED | POKETRACE_ATTACH_PARKED);
	}
	if (err) {
		free_percpu(function->scheduled);
		kfree(function);
		return err;
	}
	event->ftrace_ops.private = function;
	poketrace_settle_add(function);
	return 0;
}

/* Inheritors hold a reference on the event, so they have all stopped. */
static void close_function(struct perf_event *event)
{
	struct poketrace_function_event *function = function_of(event);

	poketrace_settle_remove(function);
	unregister_ftrace_function(&function->ops);
	ftrace_free_filter(&function->ops);
	ftrace_free_filter(&event->ftrace_ops);
	free_percpu(function->scheduled);
	kfree(function);
}

static void schedule_in(struct perf_event *event)
{
	struct poketrace_function_event *function = function_of(event);

	hlist_add_head_rcu(&event->hlist_entry, this_cpu_ptr(function->scheduled));
	if (__this_cpu_inc_return(nr_scheduled) == 1)
		poketrace_arch_set_gate(true);
	/* For ways to start that have no hook, such as closing a disabled group leader. */
	if (!READ_ONCE(function->attached))
		poketrace_perf_settle_later();
}

static void schedule_out(struct perf_event *event)
{
	hlist_del_rcu(&event->hlist_entry);
	if (!__this_cpu_dec_return(nr_scheduled))
		poketrace_arch_set_gate(false);
}

int perf_ftrace_event_register(struct trace_event_call *call, enum trace_reg type, void *data)
{
	struct perf_event *event = data;

	switch (type) {
	case TRACE_REG_PERF_OPEN:
		return event->parent ? 0 : open_function(event);
	case TRACE_REG_PERF_CLOSE:
		if (!event->parent)
			close_function(event);
		return 0;
	case TRACE_REG_PERF_ADD:
		schedule_in(event);
		/* Keeps the event off the tracepoint's own lists. */
		return 1;
	case TRACE_REG_PERF_DEL:
		schedule_out(event);
		return 1;
	case TRACE_REG_PERF_REGISTER:
	case TRACE_REG_PERF_UNREGISTER:
		return 0;
	default:
		return -EINVAL;
	}
}

/* The filter code has edited the event's own ops, with @err. Take all of that, or none. */
int poketrace_perf_set_filter(struct perf_event *event, int err)
{
	struct ftrace_ops *live = &function_of(event)->ops, *draft = &event->ftrace_ops;

	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(draft);
	err = err ?: poketrace_select(live, poketrace_selection_of(draft->func_hash));
	if (err)
		poketrace_select(draft, poketrace_selection_of(live->func_hash));
	return err;
}
