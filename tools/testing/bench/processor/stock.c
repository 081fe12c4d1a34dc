// SPDX-License-Identifier: GPL-2.0
/* Starts Linux's function or graph tracer, from the objects of a stock build. */
#include <linux/ftrace.h>

#include "trace.h"

#include "process.h"
#include "stock.h"

struct ftrace_ops *function_trace_op;
static struct trace_array *tr;

/* fgraph hooks no return while the stack is at a user's address, so make that test always pass. */
static void allow_any_stack(void)
{
	static const u8 test_and_branch[] = { 0x48, 0x85, 0xed, 0x78 };
	u8 *at = (u8 *)ftrace_graph_func;

	while (memcmp(at, test_and_branch, sizeof(test_and_branch)))
		at++;
	at[3] = 0xeb;
}

void start_tracing(const char *mode, unsigned char **sites, unsigned int nr)
{
	static struct tracer_flags flags = { TRACE_GRAPH_PRINT_IRQS | TRACE_GRAPH_SLEEP_TIME };
	static struct fgraph_ops graph;
	static struct ftrace_ops ops;
	ftrace_func_t callback = function_trace_call;

	tr = make_instance();
	tr->function_enabled = 1;
	tr->current_trace_flags = &flags;
	ops.private = tr;
	function_trace_op = &ops;
	if (strstr(mode, "graph")) {
		graph.private = tr;
		graph.ops.func_hash = &graph.ops.local_hash;
		fgraph_direct_gops = &graph;
		write_branch(__SCT__fgraph_func, JUMP_OPCODE, trace_graph_entry);
		write_branch(__SCT__fgraph_retfunc, JUMP_OPCODE, trace_graph_return);
		allow_any_stack();
		callback = ftrace_graph_func;
	}
	write_branch(ftrace_call, CALL_OPCODE, callback);
	while (nr--)
		write_branch(sites[nr], CALL_OPCODE, ftrace_caller);
}

unsigned long count_records(void)
{
	return ring_buffer_entries(tr->array_buffer.buffer) +
	       ring_buffer_overruns(tr->array_buffer.buffer);
}
