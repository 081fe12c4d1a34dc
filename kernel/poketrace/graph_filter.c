// SPDX-License-Identifier: GPL-2.0
/* The two sets that the graph tracer consults at run time. They patch nothing. */
#include "filter.h"
#include "graph_filter.h"

struct ftrace_ops poketrace_graph_sets;
struct ftrace_hash __rcu *ftrace_graph_hash;
struct ftrace_hash __rcu *ftrace_graph_notrace_hash;

void poketrace_graph_sets_changed(void)
{
	struct poketrace_selection sets = poketrace_selection_of(&poketrace_graph_sets.local_hash);

	poketrace_filter_install(&ftrace_graph_hash, sets.filter, true);
	poketrace_filter_install(&ftrace_graph_notrace_hash, sets.excluded, true);
}
