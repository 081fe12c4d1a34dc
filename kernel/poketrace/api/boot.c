// SPDX-License-Identifier: GPL-2.0
/* The engine's first steps, and the kernel parameters that it applies. */
#include <linux/init.h>
#include <asm/setup.h>

#include "../code/pool.h"
#include "../update/transaction.h"
#include "filters.h"
#include "load.h"
#include "trace.h"

/* Tells the startup selftests that a filter may hide their functions. */
bool ftrace_filter_param __initdata;

struct boot_sets {
	char filter[COMMAND_LINE_SIZE];
	char excluded[COMMAND_LINE_SIZE];
};

static struct boot_sets global_sets __initdata;

/* A parameter that is given again adds to its set. */
static int __init keep(char *buf, const char *patterns)
{
	size_t used = strlen(buf);

	if (snprintf(buf + used, COMMAND_LINE_SIZE - used, ",%s", patterns) >=
	    COMMAND_LINE_SIZE - used) {
		pr_warn("poketrace: no room for boot filter '%s'\n", patterns);
		buf[used] = '\0';
	}
	return 1;
}

static void __init apply_sets(struct ftrace_ops *ops, struct boot_sets *sets)
{
	ftrace_set_early_filter(ops, sets->filter, 1);
	ftrace_set_early_filter(ops, sets->excluded, 0);
}

static int __init keep_filter(char *patterns)
{
	ftrace_filter_param = true;
	return keep(global_sets.filter, patterns);
}
__setup("ftrace_filter=", keep_filter);

static int __init keep_notrace(char *patterns)
{
	ftrace_filter_param = true;
	return keep(global_sets.excluded, patterns);
}
__setup("ftrace_notrace=", keep_notrace);

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
static struct boot_sets graph_sets __initdata;

static int __init keep_graph_filter(char *patterns)
{
	return keep(graph_sets.filter, patterns);
}
__setup("ftrace_graph_filter=", keep_graph_filter);

static int __init keep_graph_notrace(char *patterns)
{
	return keep(graph_sets.excluded, patterns);
}
__setup("ftrace_graph_notrace=", keep_graph_notrace);

static int __init parse_graph_depth(char *depth)
{
	return !kstrtouint(depth, 0, &fgraph_max_depth);
}
__setup("ftrace_graph_max_depth=", parse_graph_depth);

static void __init apply_graph_sets(void)
{
	apply_sets(&poketrace_graph_sets, &graph_sets);
	guard(mutex)(&ftrace_lock);
	poketrace_graph_sets_changed();
}
#else
static void __init apply_graph_sets(void) { }
#endif

/* start_kernel() calls this with interrupts off, before the scheduler runs. */
void __init ftrace_init(void)
{
	poketrace_load_kernel();
	apply_sets(&global_ops, &global_sets);
	apply_graph_sets();
}

/*
 * Code can be generated from here on. Any boot-time tracing has used the dispatcher so far, so move
 * it to trampolines.
 */
static int __init poketrace_start(void)
{
	guard(mutex)(&ftrace_lock);
	poketrace_started = true;
	poketrace_start_frees();
	poketrace_pool_start();
	if (!list_empty(&poketrace_clients))
		poketrace_repair();
	return 0;
}
early_initcall(poketrace_start);
