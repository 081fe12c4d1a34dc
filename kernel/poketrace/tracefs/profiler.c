// SPDX-License-Identifier: GPL-2.0
/* The function profiler: hits and, with the graph tracer, times, for each CPU. */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/vmalloc.h>

#include "files.h"
#include "trace_stat.h"

#define TABLE_BITS	15
#define TABLE_SLOTS	BIT(TABLE_BITS)
/* A function that finds no slot within this many goes uncounted. */
#define MAX_PROBES	128
#define HAS_TIMES	IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER)

struct tally {
	unsigned long ip;
	unsigned long hits;
	u64 time;
	u64 time_squared;
};

/* Open addressing: a callback allocates nothing. A table stays once it is made. */
struct profile {
	struct tally *table;
	struct tracer_stat stat;
	char name[sizeof("function") + 10];
};

static DEFINE_PER_CPU(struct profile, profiles);
static DEFINE_MUTEX(profiler_lock);
static bool profiling;

/* Interrupts are off; an NMI can still claim a slot. */
static struct tally *tally_for(unsigned long ip)
{
	struct tally *table = this_cpu_read(profiles.table);
	unsigned int slot = hash_long(ip, TABLE_BITS);

	for (unsigned int probes = 0; probes < MAX_PROBES; probes++) {
		struct tally *tally = &table[(slot + probes) % TABLE_SLOTS];
		unsigned long owner = tally->ip ?: cmpxchg_local(&tally->ip, 0, ip);

		if (!owner || owner == ip)
			return tally;
	}
	return NULL;
}

static void count(unsigned long ip, unsigned long hits, u64 time)
{
	struct tally *tally;

	/* Pairs with the wait in stop_profiling(). */
	guard(irqsave)();
	/* Pairs with the release in start_profiling(). */
	tally = smp_load_acquire(&profiling) ? tally_for(ip) : NULL;
	if (tally) {
		tally->hits += hits;
		tally->time += time;
		tally->time_squared += time * time;
	}
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
static bool time_includes_callees = true;

void ftrace_graph_graph_time_control(bool enable)
{
	time_includes_callees = enable;
}

static int on_entry(struct ftrace_graph_ent *call, struct fgraph_ops *gops)
{
	struct ftrace_ret_stack *frame = ftrace_graph_get_ret_stack(current, 0);

	count(call->func, 1, 0);
	if (frame)
		frame->subtime = 0;
	return 1;
}

/* Charges the whole call to its caller's callees, and returns what was its own. */
static u64 own_time(u64 time)
{
	struct ftrace_ret_stack *frame = ftrace_graph_get_ret_stack(current, 0);
	struct ftrace_ret_stack *caller = ftrace_graph_get_ret_stack(current, 1);

	if (caller)
		caller->subtime += time;
	return frame ? time - min(time, frame->subtime) : 0;
}

static void on_return(struct ftrace_graph_ret *call, struct fgraph_ops *gops)
{
	u64 time = call->rettime - call->calltime;

	if (call->calltime)
		count(call->func, 0, time_includes_callees ? time : own_time(time));
}

static struct fgraph_ops profiler = { .entryfunc = on_entry, .retfunc = on_return };

static int attach_profiler(void)
{
	ftrace_ops_set_global_filter(&profiler.ops);
	return register_ftrace_graph(&profiler);
}

static void detach_profiler(void)
{
	unregister_ftrace_graph(&profiler);
}

static void show_times(struct seq_file *m, const struct tally *tally)
{
	u64 pairs = (u64)tally->hits * (tally->hits - 1);
	u64 spread = tally->hits * tally->time_squared - tally->time * tally->time;
	/* The printer divides by 1000 once; a square in microseconds needs it twice. */
	const u64 columns[] = {
		tally->time, tally->time / tally->hits, pairs ? spread / pairs / 1000 : 0
	};
	static struct trace_seq text;

	lockdep_assert_held(&profiler_lock);
	trace_seq_init(&text);
	for (int i = 0; i < ARRAY_SIZE(columns); i++) {
		trace_seq_puts(&text, "    ");
		trace_print_graph_duration(columns[i], &text);
	}
	trace_print_seq(m, &text);
}
#else
static void on_call(unsigned long ip, unsigned long parent_ip,
		    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	count(ip, 1, 0);
}

static struct ftrace_ops profiler = { .func = on_call };

static int attach_profiler(void)
{
	ftrace_ops_set_global_filter(&profiler);
	return register_ftrace_function(&profiler);
}

static void detach_profiler(void)
{
	unregister_ftrace_function(&profiler);
}

static void show_times(struct seq_file *m, const struct tally *tally) { }
#endif

static int start_profiling(void)
{
	size_t size = TABLE_SLOTS * sizeof(struct tally);
	int cpu, err;

	for_each_possible_cpu(cpu) {
		struct profile *profile = per_cpu_ptr(&profiles, cpu);

		profile->table = profile->table ?: vzalloc_node(size, cpu_to_node(cpu));
		if (!profile->table)
			return -ENOMEM;
	}
	err = attach_profiler();
	if (err)
		return err;

	for_each_possible_cpu(cpu)
		memset(per_cpu(profiles, cpu).table, 0, size);
	/* Pairs with count(). */
	smp_store_release(&profiling, true);
	return 0;
}

static void stop_profiling(void)
{
	WRITE_ONCE(profiling, false);
	detach_profiler();
	/* Pairs with count(), which an IPI cannot interrupt: the tables are still now. */
	kick_all_cpus_sync();
}

/* The tracing core passes only a tally, so find the table that it is in. */
static struct tally *next_tally(struct tally *tally)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct tally *table = per_cpu(profiles, cpu).table;

		for (; table && tally >= table && tally < table + TABLE_SLOTS; tally++) {
			if (tally->hits)
				return tally;
		}
	}
	return NULL;
}

static void *stat_start(struct tracer_stat *stat)
{
	return next_tally(container_of(stat, struct profile, stat)->table);
}

static void *stat_next(void *tally, int index)
{
	return next_tally((struct tally *)tally + 1);
}

static int stat_compare(const void *a, const void *b)
{
	const struct tally *left = a, *right = b;
	u64 x = HAS_TIMES ? left->time : left->hits, y = HAS_TIMES ? right->time : right->hits;

	return (x > y) - (x < y);
}

static int stat_headers(struct seq_file *m)
{
	seq_printf(m, "  %-39s%s%s\n", "Function", "Hit",
		   HAS_TIMES ? "    Time            Avg             s^2" : "");
	seq_printf(m, "  %-39s%s%s\n", "--------", "---",
		   HAS_TIMES ? "    ----            ---             ---" : "");
	return 0;
}

static int stat_show(struct seq_file *m, void *v)
{
	const struct tally tally = *(struct tally *)v;
	char name[KSYM_NAME_LEN];

	if (!tally.hits || (HAS_TIMES && tally.time / tally.hits < tracing_thresh))
		return 0;

	guard(mutex)(&profiler_lock);
	kallsyms_lookup(tally.ip, NULL, NULL, NULL, name);
	seq_printf(m, "  %-30.30s  %10lu", name, tally.hits);
	show_times(m, &tally);
	seq_putc(m, '\n');
	return 0;
}

static ssize_t enabled_read(struct file *file, char __user *ubuf, size_t cnt, loff_t *ppos)
{
	return simple_read_from_buffer(ubuf, cnt, ppos, READ_ONCE(profiling) ? "1\n" : "0\n", 2);
}

static ssize_t enabled_write(struct file *file, const char __user *ubuf, size_t cnt, loff_t *ppos)
{
	unsigned long enable;
	int err = kstrtoul_from_user(ubuf, cnt, 10, &enable);

	if (err)
		return err;

	guard(mutex)(&profiler_lock);
	if (enable && !profiling)
		err = start_profiling();
	else if (!enable && profiling)
		stop_profiling();
	return err ?: (ssize_t)cnt;
}

static const struct file_operations enabled_fops = {
	.open = tracing_open_generic,
	.read = enabled_read,
	.write = enabled_write,
	.llseek = default_llseek,
};

void __init poketrace_create_profiler_files(struct dentry *parent)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct profile *profile = per_cpu_ptr(&profiles, cpu);

		snprintf(profile->name, sizeof(profile->name), "function%d", cpu);
		profile->stat = (struct tracer_stat) {
			.name = profile->name,
			.stat_start = stat_start,
			.stat_next = stat_next,
			.stat_cmp = stat_compare,
			.stat_headers = stat_headers,
			.stat_show = stat_show,
		};
		if (register_stat_tracer(&profile->stat))
			pr_warn("poketrace: no profile file for CPU %d\n", cpu);
	}
	trace_create_file("function_profile_enabled", TRACE_MODE_WRITE, parent, NULL,
			  &enabled_fops);
}
