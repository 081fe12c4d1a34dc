// SPDX-License-Identifier: GPL-2.0
/*
 * A recorder goes by the options of the tracer that it stands for. Those that it cannot
 * serve are refused, whether they are set before it starts or while it runs.
 */
#include <linux/trace_clock.h>

#include "options.h"

static const char * const causes[] = {
	[POKETRACE_REFUSE_NOT_RECORDED]	= "A flight record has no room for that",
	[POKETRACE_REFUSE_SELECTION]	= "A flight recorder records every call; use the filters",
	[POKETRACE_REFUSE_SLEEP]	= "A flight recorder's durations include sleep",
	[POKETRACE_REFUSE_NO_OVERWRITE]	= "A flight recorder always overwrites the oldest records",
	[POKETRACE_REFUSE_CLOCK]	= "A flight recorder cannot derive this clock from cycles",
	[POKETRACE_REFUSE_TOO_MANY]	=
		"At most " __stringify(POKETRACE_MAX_FLIGHTS) " flight recorders can run at once",
	[POKETRACE_REFUSE_MEMORY]	= "No memory for a flight recorder of this size",
};

static const struct {
	const char *name;
	bool is_set;
	enum poketrace_refusal cause;
} refused[] = {
	{ "func_stack_trace",	true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "func-args",		true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "func-no-repeats",	true,	POKETRACE_REFUSE_SELECTION },
	{ "funcgraph-args",	true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "funcgraph-overrun",	true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "funcgraph-retaddr",	true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "funcgraph-retval",	true,	POKETRACE_REFUSE_NOT_RECORDED },
	{ "sleep-time",		false,	POKETRACE_REFUSE_SLEEP },
};

void poketrace_flight_log(struct trace_array *tr, const char *what, enum poketrace_refusal cause)
{
	tracing_log_err(tr, "flight recorder", what, (const char **)causes, cause, 0);
}

static bool refuses(struct trace_array *tr, bool condition, const char *what,
		    enum poketrace_refusal cause)
{
	if (condition)
		poketrace_flight_log(tr, what, cause);
	return condition;
}

struct tracer_flags *poketrace_flight_flags(struct trace_array *tr, bool is_graph)
{
	return poketrace_tracer_flags(tr, is_graph ? "function_graph" : "function");
}

/* Returns the tracer options that trace_options is to show, or NULL if @tr has no recorder. */
struct tracer_flags *poketrace_flight_options(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);

	return flight ? poketrace_flight_flags(tr, flight->is_graph) : NULL;
}

static bool refuses_option(struct trace_array *tr, const char *option, bool set)
{
	for (int i = 0; i < ARRAY_SIZE(refused); i++) {
		if (refused[i].is_set == set && !strcmp(refused[i].name, option))
			return refuses(tr, true, option, refused[i].cause);
	}
	return false;
}

bool poketrace_flight_refuses_option(struct trace_array *tr, struct tracer_flags *flags,
				     const char *option, bool set)
{
	return flags == poketrace_flight_options(tr) && refuses_option(tr, option, set);
}

static bool refuses_clock(struct trace_array *tr, poketrace_clock_t clock)
{
	return refuses(tr, clock == trace_clock_counter || clock == trace_clock_jiffies,
		       "trace_clock", POKETRACE_REFUSE_CLOCK);
}

bool poketrace_flight_refuses_clock(struct trace_array *tr, poketrace_clock_t clock)
{
	return poketrace_flight_of(tr) && refuses_clock(tr, clock);
}

/*
 * Returns true if a write to @file must be refused, because a graph recorder is running. Such a
 * file limits the graphs of all instances, so the cause goes to the top level's error_log.
 */
bool poketrace_flight_refuses_graph_limit(const char *file)
{
	struct poketrace_flight *flight;

	poketrace_for_each_flight(flight) {
		if (READ_ONCE(flight->tr) && flight->is_graph)
			return refuses(NULL, true, file, POKETRACE_REFUSE_SELECTION);
	}
	return false;
}

int poketrace_flight_flag_changed(struct trace_array *tr, poketrace_trace_flags_t mask, int set)
{
	return refuses(tr, mask == TRACE_ITER(OVERWRITE) && !set, "overwrite",
		       POKETRACE_REFUSE_NO_OVERWRITE);
}

/*
 * The tracing core has already stored the new threshold. To refuse it, put back zero, which is the
 * only value with which the recorder can have started.
 */
int poketrace_flight_thresh_changed(struct trace_array *tr)
{
	if (!refuses(tr, tracing_thresh, "tracing_thresh", POKETRACE_REFUSE_SELECTION))
		return 0;
	tracing_thresh = 0;
	return -EINVAL;
}

static bool has_functions(struct ftrace_hash __rcu **set)
{
	guard(preempt)();
	return !ftrace_hash_empty(rcu_dereference_sched(*set));
}

static bool refuses_graph_limits(struct trace_array *tr)
{
	const enum poketrace_refusal cause = POKETRACE_REFUSE_SELECTION;

	return refuses(tr, tracing_thresh, "tracing_thresh", cause) ||
	       refuses(tr, fgraph_max_depth, "max_graph_depth", cause) ||
	       refuses(tr, has_functions(&ftrace_graph_hash), "set_graph_function", cause) ||
	       refuses(tr, has_functions(&ftrace_graph_notrace_hash), "set_graph_notrace", cause);
}

/* Checks the options that are already set, before a recorder starts. */
int poketrace_flight_check_options(struct trace_array *tr, bool is_graph)
{
	const struct tracer_flags *flags = poketrace_flight_flags(tr, is_graph);

	/* The options are missing if function or function_graph has failed its startup test. */
	if (!flags)
		return -ENODEV;
	for (const struct tracer_opt *option = flags->opts; option->name; option++) {
		if (refuses_option(tr, option->name, flags->val & option->bit))
			return -EINVAL;
	}
	if (poketrace_flight_flag_changed(tr, TRACE_ITER(OVERWRITE),
					  !!(tr->trace_flags & TRACE_ITER(OVERWRITE))) ||
	    refuses_clock(tr, poketrace_buffer_clock(tr->array_buffer.buffer)) ||
	    (is_graph && refuses_graph_limits(tr)))
		return -EINVAL;
	return 0;
}
