// SPDX-License-Identifier: GPL-2.0
/* function_flight and function_graph_flight: starting, stopping and printing. */
#include <linux/bitfield.h>
#include <linux/seq_file.h>
#include <trace/events/sched.h>

#include "../api/ops.h"
#include "../sync/lock.h"
#include "../update/selection.h"
#include "masks.h"
#include "options.h"
#include "readers.h"
#include "rings.h"
#include "write.h"

/*
 * The tracing core saves the names of both tasks at a context switch, but only if an event was
 * written since the last one. Its probe runs after this one, so make a flight record count too.
 */
static void task_switches(void *data, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
	struct poketrace_flight_cpu *part = poketrace_flight_on(data, raw_smp_processor_id());

	if (part->named_head != part->ring.head) {
		part->named_head = part->ring.head;
		__this_cpu_write(trace_taskinfo_save, true);
	}
}

static int save_names(struct poketrace_flight *flight)
{
	int err = register_trace_prio_sched_switch(task_switches, flight,
						   TRACEPOINT_DEFAULT_PRIO + 1);

	if (!err)
		tracing_start_cmdline_record();
	return err;
}

static void stop_saving_names(struct poketrace_flight *flight)
{
	tracing_stop_cmdline_record();
	unregister_trace_sched_switch(task_switches, flight);
}

static int get_ret_stacks(struct poketrace_flight *flight)
{
	const unsigned int deepest = FIELD_MAX(POKETRACE_TASK_LEVEL) * POKETRACE_FRAME_WORDS;
	struct poketrace_recorder *recorder = &flight->recorder;
	static unsigned long runs;
	int err;

	/* fgraph needs these callbacks, but they never run, because the ops selects no site. */
	flight->stacks.entryfunc = ftrace_graph_entry_stub;
	flight->stacks.retfunc = ftrace_graph_return;
	scoped_guard(mutex, &ftrace_lock) {
		poketrace_ops_init(&flight->stacks.ops);
		err = poketrace_select(&flight->stacks.ops, poketrace_select_nothing);
	}
	err = err ?: register_ftrace_graph(&flight->stacks);
	if (err)
		return err;

	recorder->level_at = poketrace_clear_task_vars(&flight->stacks);
	recorder->last_frame_at = min(poketrace_ret_stack_words, deepest) - POKETRACE_FRAME_WORDS;
	WRITE_ONCE(recorder->mark, POKETRACE_MARK_OURS | FIELD_PREP(POKETRACE_MARK_RUN, ++runs) |
		   FIELD_PREP(POKETRACE_MARK_FLIGHT, flight - poketrace_flights) |
		   FIELD_PREP(POKETRACE_MARK_OFFSET, POKETRACE_FRAME_WORDS - 1));
	return 0;
}

static void recorder_changed(struct poketrace_recorder *recorder)
{
	poketrace_update_masks(container_of(recorder, struct poketrace_flight, recorder));
}

/*
 * The ops is static data, but is marked as dynamic so that its detach waits for running calls.
 * Those may be in the PID helper, which reads the instance, and the instance may be freed next.
 */
static int attach(struct poketrace_flight *flight)
{
	struct ftrace_ops *ops = &flight->recorder.ops;

	flight->recorder.changed = recorder_changed;
	*ops = (struct ftrace_ops) {
		.func = flight->is_graph ? poketrace_flight_graph_call : poketrace_flight_call,
		.flags = FTRACE_OPS_FL_PID | FTRACE_OPS_FL_DYNAMIC,
		.private = flight->tr,
	};
	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(ops);
	poketrace_ops_init(flight->tr->ops);
	ops->func_hash = flight->tr->ops->func_hash;
	return poketrace_attach(ops, POKETRACE_ATTACH_RECORDER);
}

/*
 * Returns an unused recorder, or NULL. It prefers one with no trampoline left from an earlier run,
 * because a recorder has to use its slower callback until those are freed.
 */
static struct poketrace_flight *find_unused(void)
{
	struct poketrace_flight *flight;

	poketrace_for_each_flight(flight) {
		if (!flight->tr && !READ_ONCE(flight->recorder.old_runs))
			return flight;
	}
	return poketrace_flight_of(NULL);
}

static void release(struct poketrace_flight *flight)
{
	/*
	 * Stop the writers first. They count their frames in a word of each ret_stack that fgraph
	 * has lent us, and that it may give to another user once we unregister.
	 */
	poketrace_close_rings(flight);
	if (flight->is_graph)
		unregister_ftrace_graph(&flight->stacks);
}

static int refuse_one_more(struct trace_array *tr)
{
	poketrace_flight_log(tr, "current_tracer", POKETRACE_REFUSE_TOO_MANY);
	return -EBUSY;
}

static int start(struct trace_array *tr, bool is_graph)
{
	struct poketrace_flight *flight;
	int err;

	lockdep_assert_held(&trace_types_lock);
	flight = find_unused();
	if (!flight)
		return refuse_one_more(tr);

	flight->is_graph = is_graph;
	err = poketrace_open_rings(flight, tr);
	if (err) {
		poketrace_flight_log(tr, "buffer_size_kb", POKETRACE_REFUSE_MEMORY);
		return err;
	}
	err = is_graph ? get_ret_stacks(flight) : 0;
	if (err) {
		poketrace_close_rings(flight);
		return err;
	}
	err = save_names(flight);
	if (!err) {
		err = attach(flight);
		if (err)
			stop_saving_names(flight);
	}
	if (err)
		release(flight);
	return err;
}

static int start_functions(struct trace_array *tr)
{
	return start(tr, false);
}

static int start_graph(struct trace_array *tr)
{
	return start(tr, true);
}

static void stop(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);

	unregister_ftrace_function(&flight->recorder.ops);
	stop_saving_names(flight);
	release(flight);
}

static void print_function_header(struct seq_file *m)
{
	struct trace_iterator *iter = m->private;

	if (iter->tr->trace_flags & TRACE_ITER(CONTEXT_INFO))
		seq_puts(m, "# The flags and the preempt depth of calls are not recorded.\n#\n");
	trace_default_header(m);
}

static void open_graph(struct trace_iterator *iter)
{
	poketrace_flight_open(iter);
	graph_trace_open(iter);
}

static void print_graph_header(struct seq_file *m)
{
	struct trace_iterator *iter = m->private;

	print_graph_headers_flags(m, poketrace_flight_flags(iter->tr, true)->val);
}

static enum print_line_t print_graph_line(struct trace_iterator *iter)
{
	return print_graph_function_flags(iter, poketrace_flight_flags(iter->tr, true)->val);
}

/* use_max_tr has the tracing core allocate the snapshot buffer, and refuse snapshots into it. */
#define FLIGHT_TRACER						\
	.reset		= stop,					\
	.stop		= poketrace_flight_stopped,		\
	.read		= poketrace_flight_read,		\
	.splice_read	= poketrace_flight_splice,		\
	.flag_changed	= poketrace_flight_flag_changed,	\
	.allow_instances = true,				\
	.use_max_tr	= true

static struct tracer function_flight __read_mostly = {
	FLIGHT_TRACER,
	.name		= "function_flight",
	.init		= start_functions,
	.open		= poketrace_flight_open,
	.pipe_open	= poketrace_flight_open,
	.print_header	= print_function_header,
};

static struct tracer function_graph_flight __read_mostly = {
	FLIGHT_TRACER,
	.name		= "function_graph_flight",
	.init		= start_graph,
	.open		= open_graph,
	.pipe_open	= open_graph,
	.close		= graph_trace_close,
	.pipe_close	= graph_trace_close,
	.update_thresh	= poketrace_flight_thresh_changed,
	.print_header	= print_graph_header,
	.print_line	= print_graph_line,
};

/*
 * The tracing core calls this before it stops the current tracer to start @next, so a refusal
 * leaves the current one running.
 */
int poketrace_flight_check(struct trace_array *tr, struct tracer *next)
{
	if (next != &function_flight && next != &function_graph_flight)
		return 0;
	if (!poketrace_flight_of(tr) && !poketrace_flight_of(NULL))
		return refuse_one_more(tr);
	return poketrace_flight_check_options(tr, next == &function_graph_flight);
}

/*
 * This initcall comes after function_graph's. If ftrace= names a recorder, that starts as soon as
 * it is registered, and needs function_graph's options.
 */
static int __init register_tracers(void)
{
	return poketrace_rings_follow_cpus() ?: register_tracer(&function_flight) ?:
	       register_tracer(&function_graph_flight);
}
core_initcall_sync(register_tracers);
