// SPDX-License-Identifier: GPL-2.0
/*
 * perf's ftrace:function event. Its sites are patched exactly while it, or one of its
 * inheritors, is enabled. perf changes that state under locks that patching cannot nest
 * in, so one hook only notes the change, and others have the sites updated before the
 * system call returns.
 */
#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/poketrace.h>
#include <linux/slab.h>
#include <linux/unaligned.h>

#include "../api/ops.h"
#include "../update/selection.h"
#include "trace.h"

/* perf wants the raw sample and its 32-bit length to fill whole 64-bit words. */
#define SAMPLE_SIZE	(ALIGN(sizeof(struct ftrace_entry) + sizeof(u32), 8) - sizeof(u32))

/* The bits that ftrace_test_recursion_trylock() sets. */
#define IN_A_CALLBACK	GENMASK(TRACE_FTRACE_TRANSITION_BIT, TRACE_FTRACE_START)

/**
 * struct function_event - an opened ftrace:function event and its inheritors
 * @ops: registered from open to close, and parked while none of them is enabled
 * @event: the event that the user opened, of which the others are inherited copies
 * @scheduled: for each CPU, those of the events that are scheduled in there
 * @changed_link: in the list of those whose sites may be out of date
 * @attached: the ops is on all of its sites
 */
struct function_event {
	struct ftrace_ops ops;
	struct perf_event *event;
	struct hlist_head __percpu *scheduled;
	struct list_head changed_link;
	bool attached;
};

/* This nests inside event_mutex, and outside an event's child_mutex and ftrace_lock. */
static DEFINE_MUTEX(functions_lock);
static unsigned int nr_functions;

/*
 * This covers the list of events whose sites may be out of date. It nests inside perf's context
 * locks and the scheduler's locks. Only a holder of functions_lock takes an event off the list.
 */
static DEFINE_RAW_SPINLOCK(changed_lock);
static LIST_HEAD(changed);

/* How many function events are scheduled in on each CPU. Its gate is open while there are any. */
static DEFINE_PER_CPU(unsigned int, nr_scheduled);

/*
 * Returns the function_event of @event, or NULL if it is another kind of event. The ftrace_ops
 * inside a perf_event is never registered. It only holds this pointer, and the draft of a filter
 * that is being set.
 */
static struct function_event *function_of(const struct perf_event *event)
{
	return (event->parent ?: event)->ftrace_ops.private;
}

/*
 * Queues @function for an update of its sites. Call this after the event's state has changed, so
 * that if a concurrent update misses the change, another one follows.
 */
static void note_change(struct function_event *function)
{
	unsigned long flags;

	if (!function)
		return;
	raw_spin_lock_irqsave(&changed_lock, flags);
	if (list_empty(&function->changed_link))
		list_add_tail(&function->changed_link, &changed);
	raw_spin_unlock_irqrestore(&changed_lock, flags);
}

/*
 * perf calls this, under the lock of the event's context, when @event may have started or stopped.
 * Its siblings are queued too, since a leader's state decides whether they can run.
 */
void poketrace_perf_changed(struct perf_event *event)
{
	struct perf_event *sibling;

	note_change(function_of(event));
	for_each_sibling_event(sibling, event)
		note_change(function_of(sibling));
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

static noinline void perf_function_call(unsigned long ip, unsigned long parent_ip,
					struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct function_event *function = ops->private;
	struct hlist_head *events;
	int recursion;

	/* Test this first. With FTRACE_VALIDATE_RCU_IS_WATCHING, the recursion test would warn. */
	if (!rcu_is_watching())
		return;
	recursion = ftrace_test_recursion_trylock(ip, parent_ip);
	if (recursion < 0)
		return;
	events = this_cpu_ptr(function->scheduled);
	/* Count nothing until the attach is complete, or the patching itself would be counted. */
	if (!hlist_empty(events) && READ_ONCE(function->attached))
		submit(ip, parent_ip, events);
	ftrace_test_recursion_unlock(recursion);
}

/* Is the task inside a tracer's callback, or one of perf's software events, at any level? */
static __always_inline bool may_be_nested(void)
{
	static_assert(sizeof(current->perf_recursion) == sizeof(u32));

	return (current->trace_recursion & IN_A_CALLBACK) |
	       get_unaligned((u32 *)current->perf_recursion);
}

/* perf disables a PMU on a CPU while it schedules its events there, and they do not count then. */
static __always_inline bool is_held_back(const struct pmu *pmu)
{
#ifdef POKETRACE_DISABLED_PMU_COUNTS
	return false;
#else
	struct perf_cpu_pmu_context *__percpu *context =
		(__force void __percpu *)pmu->cpu_pmu_context;

	/* The cast is for sparse, and must not hide a kernel that has no pointer here. */
	static_assert(sizeof(*pmu->cpu_pmu_context) == sizeof(void *));
	return raw_cpu_read(*context)->pmu_disable_count;
#endif
}

static __always_inline bool is_running(const struct perf_event *event)
{
	return !(event->hw.state & PERF_HES_STOPPED) && !is_held_back(event->pmu);
}

/*
 * The callback of an event that only counts, and so has no use for a sample. It calls nothing that
 * can be traced. Whether a nested call counts is left to perf's own tests.
 */
static void perf_function_count(unsigned long ip, unsigned long parent_ip,
				struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct function_event *function = container_of(ops, struct function_event, ops);
	struct hlist_node *node;

	if (unlikely(may_be_nested()))
		return perf_function_call(ip, parent_ip, ops, fregs);
	if (unlikely(!READ_ONCE(function->attached)) ||
	    (!IS_ENABLED(CONFIG_ARCH_WANTS_NO_INSTR) && !rcu_is_watching()))
		return;
	/* An IPI can take an event off the list meanwhile, but perf frees it only after RCU. */
	guard(preempt_notrace)();
	for (node = raw_cpu_read(function->scheduled->first); node; node = READ_ONCE(node->next)) {
		struct perf_event *event = hlist_entry(node, struct perf_event, hlist_entry);

		if (likely(is_running(event)))
			local64_inc(&event->count);
	}
}

static int open_function(struct perf_event *event)
{
	struct function_event *function = kzalloc_obj(*function);
	int err = -ENOMEM;

	if (!function)
		return -ENOMEM;
	function->event = event;
	INIT_LIST_HEAD(&function->changed_link);
	function->ops.func = is_sampling_event(event) || event->attr.exclude_kernel ?
			     perf_function_call : perf_function_count;
	function->ops.private = function;
	function->scheduled = alloc_percpu(struct hlist_head);
	if (function->scheduled) {
		guard(mutex)(&ftrace_lock);
		err = poketrace_attach(&function->ops, POKETRACE_ATTACH_GATED |
				       POKETRACE_ATTACH_PARKED | POKETRACE_ATTACH_NO_REGS);
		if (!err)
			poketrace_client_of(&function->ops)->origin.perf_event = event->id;
	}
	if (err) {
		free_percpu(function->scheduled);
		kfree(function);
		return err;
	}
	event->ftrace_ops.private = function;
	scoped_guard(mutex, &functions_lock)
		WRITE_ONCE(nr_functions, nr_functions + 1);
	return 0;
}

/* Each inherited event holds a reference on @event, so by now none of them is running. */
static void close_function(struct perf_event *event)
{
	struct function_event *function = function_of(event);

	scoped_guard(mutex, &functions_lock) {
		raw_spin_lock_irq(&changed_lock);
		list_del(&function->changed_link);
		raw_spin_unlock_irq(&changed_lock);
		WRITE_ONCE(nr_functions, nr_functions - 1);
	}
	event->ftrace_ops.private = NULL;
	unregister_ftrace_function(&function->ops);
	ftrace_free_filter(&function->ops);
	ftrace_free_filter(&event->ftrace_ops);
	free_percpu(function->scheduled);
	kfree(function);
}

static void schedule_in(struct perf_event *event)
{
	struct function_event *function = function_of(event);

	hlist_add_head_rcu(&event->hlist_entry, this_cpu_ptr(function->scheduled));
	if (__this_cpu_inc_return(nr_scheduled) == 1)
		poketrace_arch_set_gate(true);
	/*
	 * The event has started in a way that no hook sees, such as the closing of its disabled
	 * group leader. Have a worker patch its sites.
	 */
	if (!READ_ONCE(function->attached)) {
		note_change(function);
		poketrace_perf_update_sites_later();
	}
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
		/* A result of 1 tells perf not to add the event to the tracepoint's own lists. */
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

static bool waits_for_module(const struct poketrace_filter *filter)
{
	return filter && poketrace_is_waiting(poketrace_filter_waiting(filter));
}

/*
 * Linux's filter code has just edited the ops inside @event, with the result @err. If all went
 * well, give those filters to the registered ops. Otherwise undo the edit, so that a filter takes
 * effect whole or not at all.
 */
int poketrace_perf_set_filter(struct perf_event *event, int err)
{
	struct ftrace_ops *live = &function_of(event)->ops, *draft = &event->ftrace_ops;

	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(draft);
	/*
	 * Refuse a pattern that waits for a module. When the module came, its functions would be
	 * added only to the draft, and never to the registered ops.
	 */
	if (waits_for_module(poketrace_filter_in(draft, false)) ||
	    waits_for_module(poketrace_filter_in(draft, true)))
		err = -EINVAL;
	err = err ?: poketrace_select(live, poketrace_selection_of(draft->func_hash));
	if (err)
		poketrace_select(draft, poketrace_selection_of(live->func_hash));
	return err;
}

static bool can_run(struct perf_event *event)
{
	/* perf frees events by RCU, so this keeps the group leader from being freed under us. */
	guard(rcu)();
	return READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT &&
	       READ_ONCE(event->state) > PERF_EVENT_STATE_OFF &&
	       READ_ONCE(READ_ONCE(event->group_leader)->state) > PERF_EVENT_STATE_OFF;
}

static bool family_can_run(struct perf_event *event)
{
	struct perf_event *child;

	if (can_run(event))
		return true;
	guard(mutex)(&event->child_mutex);
	list_for_each_entry(child, &event->child_list, child_list) {
		if (can_run(child))
			return true;
	}
	return false;
}

static int update_sites(struct function_event *function)
{
	bool wanted = family_can_run(function->event);
	int err;

	if (wanted == function->attached)
		return 0;

	guard(mutex)(&ftrace_lock);
	WRITE_ONCE(function->attached, false);
	err = poketrace_set_parked(&function->ops, !wanted);
	WRITE_ONCE(function->attached, wanted && !err);
	return err;
}

static struct function_event *take_first(struct list_head *round)
{
	struct function_event *function;

	raw_spin_lock_irq(&changed_lock);
	function = list_first_entry_or_null(round, typeof(*function), changed_link);
	if (function)
		list_del_init(&function->changed_link);
	raw_spin_unlock_irq(&changed_lock);
	return function;
}

/*
 * Updates the sites of each event that has changed. Returns the error of one in the group of
 * @member, if that is given, and logs all other errors.
 */
static int update_changed(const struct perf_event *member)
{
	struct function_event *function;
	LIST_HEAD(round);
	int result = 0;

	if (!READ_ONCE(nr_functions))
		return 0;

	/*
	 * Take the lock even if the list is empty. Another task may have taken the caller's event
	 * off it and still be patching, and the caller must not return before that is done.
	 */
	guard(mutex)(&functions_lock);
	scoped_guard(raw_spinlock_irq, &changed_lock)
		list_splice_init(&changed, &round);
	while ((function = take_first(&round))) {
		int err = update_sites(function);

		if (!err)
			continue;
		/*
		 * Queue the event again. The task that enabled it may be the next to get here, and
		 * has to see the error too.
		 */
		note_change(function);
		if (member &&
		    READ_ONCE(member->group_leader) == READ_ONCE(function->event->group_leader))
			result = err;
		else
			pr_warn_ratelimited("poketrace: a perf function event cannot start: %pe\n",
					    ERR_PTR(err));
	}
	return result;
}

void poketrace_perf_update_sites(void)
{
	update_changed(NULL);
}

/*
 * perf calls this after each ioctl, with its result in @ret. If the ioctl enabled events whose
 * sites cannot be patched, this disables the same events again and returns the error.
 */
long poketrace_perf_after_ioctl(struct file *file, unsigned int cmd, unsigned long arg, long ret)
{
	bool enables = cmd == PERF_EVENT_IOC_ENABLE || cmd == PERF_EVENT_IOC_REFRESH;
	struct perf_event *event = file->private_data;
	int err;

	if (ret)
		return ret;
	/*
	 * Check this event even if the ioctl did not change its state. It may have been enabled
	 * already, and have started in a way that no hook sees.
	 */
	note_change(function_of(event));
	err = update_changed(enables ? event : NULL);
	if (err)
		file->f_op->unlocked_ioctl(file, PERF_EVENT_IOC_DISABLE,
					   cmd == PERF_EVENT_IOC_ENABLE ? arg : 0);
	return err;
}

static void update_worker(struct work_struct *work)
{
	poketrace_perf_update_sites();
}
static DECLARE_WORK(update_work, update_worker);

static void queue_update(struct irq_work *work)
{
	queue_work(system_dfl_wq, &update_work);
}
static DEFINE_IRQ_WORK(update_irq_work, queue_update);

/*
 * This is for callers that hold the scheduler's or a perf context's locks. They cannot wake a
 * worker themselves, so an irq_work does it.
 */
void poketrace_perf_update_sites_later(void)
{
	if (!list_empty(&changed))
		irq_work_queue(&update_irq_work);
}
