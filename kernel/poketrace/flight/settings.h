/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SETTINGS_H
#define _POKETRACE_SETTINGS_H

#include "flight.h"

/* What the slow path has to know of the settings, and of the current task. */
#define POKETRACE_OPTION_UNTIMED	BIT(0)	/* noflight-clock */
#define POKETRACE_OPTION_NO_IRQS	BIT(1)	/* nofuncgraph-irqs */
#define POKETRACE_OPTION_OTHER_TASK	BIT(2)	/* The PID filters leave the task out. */
#define POKETRACE_OPTION_ARGS		BIT(3)	/* func-args, funcgraph-args */
#define POKETRACE_OPTION_CALLERS	BIT(4)	/* funcgraph-retaddr */
#define POKETRACE_OPTION_CHOOSES	BIT(5)	/* set_graph_*, max_graph_depth */
#define POKETRACE_OPTION_THRESHOLD	BIT(6)	/* tracing_thresh */
#define POKETRACE_OPTION_SLOW		BIT(7)	/* Anything else that the fast path cannot do. */
/* With any of these, every call takes the slow path and has a context cell. */
#define POKETRACE_OPTIONS_KEEP_SHUT	GENMASK(7, 2)

/* Linux 6.12 records no arguments or callers, and its compat/ defines these as zero. */
#ifndef POKETRACE_NR_ARGS
#define POKETRACE_NR_ARGS		FTRACE_REGS_MAX_ARGS
/* kernel/trace/trace_functions.c keeps the name of this bit to itself. */
#define POKETRACE_FUNC_ARGS		0x4
#endif

enum poketrace_refusal {
	POKETRACE_REFUSE_STACKS,
	POKETRACE_REFUSE_REPEATS,
	POKETRACE_REFUSE_SLEEP,
	POKETRACE_REFUSE_MAPPING,
	POKETRACE_REFUSE_SMALL_RANGE,
	POKETRACE_REFUSE_TOO_MANY,
	POKETRACE_REFUSE_MEMORY,
	POKETRACE_REFUSE_SESSION,
};

static inline bool poketrace_graph_set_is_empty(struct ftrace_hash __rcu **set)
{
	return ftrace_hash_empty(rcu_dereference_raw(*set));
}

/* The caller has interrupts off, which keeps the set from being freed. */
static inline bool poketrace_graph_set_has(struct ftrace_hash __rcu **set, unsigned long ip)
{
	return ftrace_lookup_ip(rcu_dereference_raw(*set), ip);
}

bool poketrace_leaves_out(struct trace_array *tr, struct task_struct *task);
bool poketrace_leaves_out_current(const struct poketrace_flight *flight);
unsigned int poketrace_read_options(const struct poketrace_flight *flight);
void poketrace_flight_log(struct trace_array *tr, const char *what, enum poketrace_refusal cause);
struct tracer_flags *poketrace_flight_flags(struct trace_array *tr, bool is_graph);
int poketrace_flight_check_options(struct trace_array *tr, bool is_graph);

#endif /* _POKETRACE_SETTINGS_H */
