// SPDX-License-Identifier: GPL-2.0
/*
 * Triggers end a recording at an event, on the CPU and at the moment where it happens.
 *
 * They cost nothing on other functions. A trigger has an ops on its own functions, whose callback
 * runs just after the recorder's. To see a return, it marks the frame that the recorder has pushed
 * and shuts the gate. That sends the return through the slow path, which hands it back to us once
 * it is in the ring.
 */
#include <linux/kprobes.h>

#include "../api/gone_texts.h"
#include "../api/ops.h"
#include "../sync/lock.h"
#include "../update/selection.h"
#include "gates.h"
#include "settings.h"
#include "trigger.h"

static void finish_firing(struct irq_work *work)
{
	struct poketrace_triggers *triggers = container_of(work, typeof(*triggers), work);
	struct trace_array *tr = triggers->tr;
	const struct trace_buffer *live = READ_ONCE(tr->array_buffer.buffer);

	if (triggers->firing.trigger >= 0 && tr->allocated_snapshot)
		tracing_snapshot_instance(tr);
	/* Linux takes no snapshot while the instance is paused. The history then has to stay. */
	triggers->firing.is_in_snapshot = READ_ONCE(tr->array_buffer.buffer) != live;
	if (triggers->firing.is_in_snapshot && READ_ONCE(triggers->may_resume))
		tracer_tracing_on(tr);
	/* Pairs with the acquire in session.c, which goes on to read the firing. */
	atomic_set_release(&triggers->state, POKETRACE_TRIGGERS_FIRED);
	wake_up_interruptible(&triggers->fired);
}

void poketrace_triggers_init(struct poketrace_triggers *triggers, struct trace_array *tr)
{
	triggers->tr = tr;
	init_irq_work(&triggers->work, finish_firing);
	init_waitqueue_head(&triggers->fired);
}

/*
 * Works in any context, with interrupts off. The caller fills in what it knows of the event.
 * Returns true if it is this call that has switched the recording off.
 */
bool poketrace_triggers_fire(struct poketrace_triggers *triggers, struct poketrace_firing firing)
{
	/* A CPU that is going offline runs no more irq_work, and an NMI can queue it nowhere. */
	const bool is_online = cpu_online(raw_smp_processor_id());

	if ((!is_online && in_nmi()) ||
	    atomic_cmpxchg(&triggers->state, POKETRACE_TRIGGERS_ARMED, POKETRACE_TRIGGERS_FIRING) !=
	    POKETRACE_TRIGGERS_ARMED) {
		atomic_long_add(firing.trigger >= 0, &triggers->missed);
		return false;
	}
	firing.was_on = poketrace_switch_off(triggers->tr);
	WRITE_ONCE(triggers->may_resume, firing.was_on);
	firing.time = poketrace_buffer_clock(triggers->tr->array_buffer.buffer)();
	firing.cpu = raw_smp_processor_id();
	firing.pid = current->pid;
	firing.epoch = READ_ONCE(poketrace_text_epoch);
	triggers->firing = firing;
	if (is_online)
		irq_work_queue(&triggers->work);
	else
		irq_work_queue_on(&triggers->work, cpumask_any(cpu_online_mask));
	return firing.was_on;
}
NOKPROBE_SYMBOL(poketrace_triggers_fire);

static void watch_return(const struct poketrace_flight *flight)
{
	const int top = poketrace_find_frame(flight->mark, current->curr_ret_stack);

	/* If this call got no frame, its caller's is marked, and that costs only a look. */
	if (top) {
		current->ret_stack[top - 1] |= POKETRACE_MARK_WATCHED;
		poketrace_shut_own_gates();
	}
}

static void see_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	const struct poketrace_trigger *trigger = container_of(ops, typeof(*trigger), ops);
	struct poketrace_triggers *triggers = ops->private;
	const struct poketrace_flight *flight;
	unsigned long flags;

	raw_local_irq_save(flags);
	flight = poketrace_flight_of(triggers->tr);
	/* To shut the gates for a call of the slow path's own would make that retry for ever. */
	if (flight && !poketrace_leaves_out_current(flight) && !poketrace_is_writing()) {
		if (trigger->kind != POKETRACE_ON_CALL)
			watch_return(flight);
		else
			poketrace_triggers_fire(triggers, (struct poketrace_firing) {
				.trigger = trigger - triggers->each, .function = ip });
	}
	raw_local_irq_restore(flags);
}
NOKPROBE_SYMBOL(see_call);

static bool is_failure(const struct poketrace_trigger *trigger, long value)
{
	if (trigger->result == POKETRACE_RESULT_INT)
		value = (int)value;
	if (trigger->error)
		return value == -(long)trigger->error;
	return IS_ERR_VALUE(value) || (trigger->result == POKETRACE_RESULT_POINTER && !value);
}

/* The slow path has recorded the return of a frame that watch_return() marked. */
void poketrace_triggers_see_return(const struct poketrace_flight *flight, unsigned long ip,
				   unsigned long value, u64 nanoseconds)
{
	struct poketrace_triggers *triggers = READ_ONCE(flight->service.triggers);

	for (int i = 0; triggers && i < triggers->nr; i++) {
		struct poketrace_trigger *trigger = &triggers->each[i];
		bool is_met = trigger->kind == POKETRACE_ON_FAILURE ? is_failure(trigger, value) :
			      trigger->kind == POKETRACE_ON_SLOW_RETURN &&
			      nanoseconds >= trigger->nanoseconds;

		if (is_met && poketrace_graph_set_has(&trigger->ops.func_hash->filter_hash, ip)) {
			poketrace_triggers_fire(triggers, (struct poketrace_firing) {
				.trigger = i, .function = ip, .value = value,
				.nanoseconds = nanoseconds });
			return;
		}
	}
}
NOKPROBE_SYMBOL(poketrace_triggers_see_return);

/*
 * Call this before the recorder starts. Of the clients that run last, the newest runs first, and
 * so the recorder will run before the trigger.
 */
int poketrace_triggers_add(struct poketrace_triggers *triggers,
			   const struct poketrace_trigger *wanted, char *functions)
{
	struct poketrace_trigger *trigger = &triggers->each[triggers->nr];
	int err = 0;

	if (triggers->nr == POKETRACE_MAX_TRIGGERS)
		return -ENOSPC;
	*trigger = *wanted;
	trigger->ops.func = see_call;
	trigger->ops.private = triggers;
	scoped_guard(mutex, &ftrace_lock)
		poketrace_ops_init(&trigger->ops);
	if (trigger->kind != POKETRACE_ON_WARNING) {
		/* A pattern that only takes away would leave the filter empty, which means all. */
		err = *functions == '!' ? -EINVAL :
					  ftrace_set_filter(&trigger->ops, functions, 0, 1);
		scoped_guard(mutex, &ftrace_lock) {
			/* The slow path searches the filter, which a module's load can replace. */
			poketrace_expect_readers(&trigger->ops, &trigger->ops);
			err = err ?: poketrace_attach(&trigger->ops, POKETRACE_ATTACH_LAST);
		}
	}
	if (err)
		ftrace_free_filter(&trigger->ops);
	else
		triggers->nr++;
	return err;
}

/* No recorder may point to @triggers any more. */
void poketrace_triggers_destroy(struct poketrace_triggers *triggers)
{
	for (int i = 0; i < triggers->nr; i++) {
		unregister_ftrace_function(&triggers->each[i].ops);
		ftrace_free_filter(&triggers->each[i].ops);
	}
	/* A trigger may have fired just now, and its work uses both it and the instance. */
	irq_work_sync(&triggers->work);
}
