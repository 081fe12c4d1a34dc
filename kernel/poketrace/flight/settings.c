// SPDX-License-Identifier: GPL-2.0
/*
 * A recorder goes by the settings of its instance, and by the options of the tracer that it stands
 * for. The few that it cannot serve are refused, whether they are set before it starts or later.
 */
#include <linux/kprobes.h>
#include <linux/trace_clock.h>

#include "range.h"
#include "settings.h"

static const char * const causes[] = {
	[POKETRACE_REFUSE_STACKS]	= "A flight recorder takes no stack traces; use its graph",
	[POKETRACE_REFUSE_REPEATS]	= "A flight recorder records every call, repeats too",
	[POKETRACE_REFUSE_SLEEP]	= "A flight recorder's durations include sleep",
	[POKETRACE_REFUSE_MAPPING]	= "A flight recorder's events can be read, but not mapped",
	[POKETRACE_REFUSE_SMALL_RANGE]	= "A recorder needs 20 reserved pages a CPU, and 20 more",
	[POKETRACE_REFUSE_TOO_MANY]	= "At most " __stringify(POKETRACE_SLOTS_OF_A_KIND)
					  " flight recorders of one kind can run at once",
	[POKETRACE_REFUSE_MEMORY]	= "No memory for a flight recorder of this size",
	[POKETRACE_REFUSE_SESSION]	= "This recorder goes by the commands of its session",
};

static const struct {
	const char *name;
	bool is_set;
	enum poketrace_refusal cause;
} refused[] = {
	{ "func_stack_trace",	true,	POKETRACE_REFUSE_STACKS },
	{ "func-no-repeats",	true,	POKETRACE_REFUSE_REPEATS },
	{ "sleep-time",		false,	POKETRACE_REFUSE_SLEEP },
};

static bool has_pid_filter(struct trace_array *tr)
{
	return rcu_access_pointer(tr->function_pids) || rcu_access_pointer(tr->function_no_pids);
}

/* These two need interrupts off. */
bool poketrace_leaves_out(struct trace_array *tr, struct task_struct *task)
{
	return has_pid_filter(tr) &&
	       trace_ignore_this_task(rcu_dereference_raw(tr->function_pids),
				      rcu_dereference_raw(tr->function_no_pids), task);
}

bool poketrace_leaves_out_current(const struct poketrace_flight *flight)
{
	struct trace_array *tr = flight->tr;
	int wanted;

	if (!has_pid_filter(tr) || raw_cpu_read(flight->parts->leaving) == current)
		return false;
	/*
	 * Linux looks each task up in the lists as it is switched in, and leaves the result here.
	 */
	wanted = raw_cpu_read(tr->array_buffer.data->ftrace_ignore_pid);
	return wanted != FTRACE_PID_TRACE && wanted != current->pid;
}

static unsigned int graph_options(u32 flags)
{
	unsigned int options = 0;

	if (!(flags & TRACE_GRAPH_PRINT_IRQS))
		options |= POKETRACE_OPTION_NO_IRQS;
	if (flags & TRACE_GRAPH_ARGS)
		options |= POKETRACE_OPTION_ARGS;
	if (flags & TRACE_GRAPH_PRINT_RETADDR)
		options |= POKETRACE_OPTION_CALLERS;
	if (READ_ONCE(fgraph_max_depth) || !poketrace_graph_set_is_empty(&ftrace_graph_hash) ||
	    !poketrace_graph_set_is_empty(&ftrace_graph_notrace_hash))
		options |= POKETRACE_OPTION_CHOOSES;
	if (READ_ONCE(tracing_thresh))
		options |= POKETRACE_OPTION_THRESHOLD;
	/* Only a long return has the overruns. */
	if (flags & TRACE_GRAPH_PRINT_OVERRUN)
		options |= POKETRACE_OPTION_SLOW;
	return options;
}

/* For the slow path. Whoever changes anything that this reads must shut the gates afterwards. */
unsigned int poketrace_read_options(const struct poketrace_flight *flight)
{
	struct trace_array *tr = flight->tr;
	poketrace_clock_t clock = poketrace_buffer_clock(tr->array_buffer.buffer);
	unsigned int options = 0;

	if (flight->flags && flight->is_graph)
		options = graph_options(READ_ONCE(flight->flags->val));
	else if (flight->flags && READ_ONCE(flight->flags->val) & POKETRACE_FUNC_ARGS)
		options = POKETRACE_OPTION_ARGS;
	/* The fast path tests nothing about the task. */
	if (flight->is_graph && (!current->ret_stack || atomic_read(&current->tracing_graph_pause)))
		options |= POKETRACE_OPTION_SLOW;
	if (!(tr->trace_flags & TRACE_ITER(POKETRACE_CLOCK)))
		options |= POKETRACE_OPTION_UNTIMED;
	if (poketrace_leaves_out_current(flight))
		options |= POKETRACE_OPTION_OTHER_TASK;
	/* These times cannot be worked out from cycles, so each record reads the clock itself. */
	if (clock == trace_clock_counter || clock == trace_clock_jiffies || !flight->ns_rate)
		options |= POKETRACE_OPTION_SLOW;
	return options;
}
NOKPROBE_SYMBOL(poketrace_read_options);

void poketrace_flight_log(struct trace_array *tr, const char *what, enum poketrace_refusal cause)
{
	/* Nobody looks into error_log for the fate of the kernel's command line. */
	if (system_state < SYSTEM_RUNNING)
		pr_warn("poketrace: %s: %s\n", what, causes[cause]);
	tracing_log_err(tr, "flight recorder", what, (const char **)causes, cause, 0);
}

struct tracer_flags *poketrace_flight_flags(struct trace_array *tr, bool is_graph)
{
	return poketrace_tracer_flags(tr, is_graph ? "function_graph" : "function");
}

/* Returns the tracer options that trace_options is to show, or NULL if @tr has no recorder. */
struct tracer_flags *poketrace_flight_options(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);

	return flight ? flight->flags : NULL;
}

static bool refuses_option(struct trace_array *tr, const char *option, bool set)
{
	for (int i = 0; i < ARRAY_SIZE(refused); i++) {
		if (refused[i].is_set == set && !strcmp(refused[i].name, option)) {
			poketrace_flight_log(tr, option, refused[i].cause);
			return true;
		}
	}
	return false;
}

bool poketrace_flight_refuses_option(struct trace_array *tr, struct tracer_flags *flags,
				     const char *option, bool set)
{
	const struct poketrace_flight *flight = poketrace_flight_of(tr);

	if (flight && flight->service.is_for_program && flags == poketrace_flight_flags(tr, true)) {
		poketrace_flight_log(tr, option, POKETRACE_REFUSE_SESSION);
		return true;
	}
	return flags == poketrace_flight_options(tr) && refuses_option(tr, option, set);
}

bool poketrace_flight_refuses_mapping(struct trace_array *tr)
{
	if (!poketrace_flight_of(tr) && !poketrace_flight_has_last_boot(tr))
		return false;
	poketrace_flight_log(tr, "trace_pipe_raw", POKETRACE_REFUSE_MAPPING);
	return true;
}

/* Checks the options that are already set, before a recorder starts. */
int poketrace_flight_check_options(struct trace_array *tr, bool is_graph)
{
	const struct tracer_flags *flags = poketrace_flight_flags(tr, is_graph);

	/* The options are missing if function or function_graph has failed its startup test. */
	if (!flags)
		return -ENODEV;
	if (tr->range_addr_start && !poketrace_range_is_large_enough(tr)) {
		poketrace_flight_log(tr, "current_tracer", POKETRACE_REFUSE_SMALL_RANGE);
		return -ENOSPC;
	}
	for (const struct tracer_opt *option = flags->opts; option->name; option++) {
		if (refuses_option(tr, option->name, flags->val & option->bit))
			return -EINVAL;
	}
	return 0;
}
