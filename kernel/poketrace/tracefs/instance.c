// SPDX-License-Identifier: GPL-2.0
/* What the tracing core calls as it sets up and tears down a trace array. */
#include "../ops.h"
#include "files.h"

void ftrace_init_trace_array(struct trace_array *tr)
{
	INIT_LIST_HEAD(&tr->func_probes);
}

void __init ftrace_init_global_array_ops(struct trace_array *tr)
{
	global_ops.private = tr;
	tr->ops = &global_ops;
	ftrace_init_trace_array(tr);
	init_array_fgraph_ops(tr, &global_ops);
}

void ftrace_init_array_ops(struct trace_array *tr, ftrace_func_t func)
{
	tr->ops->private = tr;
	tr->ops->func = func;
}

void ftrace_reset_array_ops(struct trace_array *tr)
{
	ftrace_init_array_ops(tr, ftrace_stub);
}

void ftrace_create_filter_files(struct trace_array *tr, struct dentry *parent)
{
	trace_create_file("set_ftrace_filter", TRACE_MODE_WRITE, parent, tr,
			  &poketrace_filter_fops);
	trace_create_file("set_ftrace_notrace", TRACE_MODE_WRITE, parent, tr,
			  &poketrace_notrace_fops);
}

/* The caller frees @ops next. */
void ftrace_destroy_filter_files(struct ftrace_ops *ops)
{
	unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
}

void __init ftrace_init_tracefs_toplevel(struct trace_array *tr, struct dentry *d_tracer)
{
	ftrace_create_filter_files(NULL, d_tracer);
	poketrace_create_function_lists(d_tracer);
	poketrace_create_state_file(d_tracer);
	if (IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER)) {
		trace_create_file("set_graph_function", TRACE_MODE_WRITE, d_tracer, NULL,
				  &poketrace_graph_filter_fops);
		trace_create_file("set_graph_notrace", TRACE_MODE_WRITE, d_tracer, NULL,
				  &poketrace_graph_notrace_fops);
	}
	if (IS_ENABLED(CONFIG_FUNCTION_PROFILER))
		poketrace_create_profiler_files(d_tracer);
}
