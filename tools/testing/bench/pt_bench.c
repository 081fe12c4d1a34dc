// SPDX-License-Identifier: GPL-2.0
/* Times the public API, on either engine. Write the name of a group to "run". */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/slab.h>

#include "pt_bench.h"
#include "pt_marks.h"

#define CALLS		10000
#define MAX_OPS		1010
#define MAX_SITES	100000
#define HALVES		14

/* Spaced out: on powerpc, stock can put a kprobe on the site of a tiny function's neighbour. */
#define DEFINE_TARGET(n) \
	static __attribute__((noipa)) __aligned(32) void pt_bench_##n(void) { barrier(); }
#define NAME_TARGET(n) pt_bench_##n,

HUNDRED(DEFINE_TARGET, 1)
HUNDRED(DEFINE_TARGET, 2)

static void (*const targets[])(void) = { HUNDRED(NAME_TARGET, 1) HUNDRED(NAME_TARGET, 2) };

/* With the count in the ops, a callback is the same few instructions on every architecture. */
struct counter {
	struct ftrace_ops ops;
	unsigned long hits;
};

static struct counter *attached[MAX_OPS];
static unsigned int nr_attached;
static unsigned long probe_hits;
static bool broken;
static char suffix[16];

static notrace void count(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs)
{
	container_of(ops, struct counter, ops)->hits++;
}

/* How many callbacks have run since the last time. */
static unsigned long take_hits(void)
{
	unsigned long hits = xchg(&probe_hits, 0);

	for (unsigned int i = 0; i < nr_attached; i++)
		hits += xchg(&attached[i]->hits, 0);
	return hits;
}

static void report(const char *name, u64 value)
{
	pr_info("figure %s%s %llu\n", name, suffix, value);
}

/* Lets whatever an earlier step left to a worker finish. */
static u64 start_quietly(void)
{
	msleep(1500);
	return ktime_get_ns();
}

/* To every function, if there are no @ips. */
static void attach_to(unsigned long *ips, unsigned int nr, unsigned long flags)
{
	struct counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL | __GFP_NOFAIL);
	struct ftrace_ops *ops = &counter->ops;

	ops->func = count;
	ops->flags = flags;
	broken |= ips && ftrace_set_filter_ips(ops, ips, nr, 0, 0);
	broken |= register_ftrace_function(ops) != 0;
	attached[nr_attached++] = counter;
}

static void attach(void *function, unsigned long flags)
{
	unsigned long ip = (unsigned long)function;

	attach_to(&ip, 1, flags);
}

static void attach_elsewhere(unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		attach(targets[1 + i % (ARRAY_SIZE(targets) - 1)], 0);
}

static void detach(unsigned int nr)
{
	while (nr--) {
		struct counter *counter = attached[--nr_attached];

		broken |= unregister_ftrace_function(&counter->ops) != 0;
		ftrace_free_filter(&counter->ops);
		kfree(counter);
	}
}

/* A dropped call must not look fast. */
static u64 cost_of_call(unsigned int callbacks)
{
	u64 start, took;

	guard(irqsave)();
	take_hits();
	start = ktime_get_ns();
	for (int i = 0; i < CALLS; i++)
		pt_bench_100();
	took = ktime_get_ns() - start;
	broken |= take_hits() != callbacks * CALLS;
	return DIV_ROUND_CLOSEST(took, CALLS);
}

static void time_calls(void)
{
	u64 untraced = cost_of_call(0);

	report("untraced", untraced);
	attach(targets[0], FTRACE_OPS_FL_SAVE_REGS);
	report("call_regs", cost_of_call(1) - untraced);
	detach(1);
	for (unsigned int nr = 1; nr <= 10; nr++) {
		attach(targets[0], 0);
		if (nr == 1 || nr == 2 || nr == 10)
			report(nr == 1 ? "call_1" : nr == 2 ? "call_2" : "call_10",
			       cost_of_call(nr) - untraced);
	}
	detach(10);

	attach_elsewhere(100);
	attach(targets[0], 0);
	report("call_1_crowded", cost_of_call(1) - untraced);
	attach(targets[0], 0);
	report("call_2_crowded", cost_of_call(2) - untraced);
	detach(102);
}

#define TIMED(name, work)				\
	do {						\
		u64 start = start_quietly();		\
							\
		work;					\
		report(name, ktime_get_ns() - start);	\
	} while (0)

static void time_one(void)
{
	u64 untraced = cost_of_call(0);

	TIMED("attach_1", attach(targets[0], 0));
	report("call_alone", cost_of_call(1) - untraced);
	TIMED("detach_1", detach(1));
}

static void time_hundred(void)
{
	TIMED("attach_100", attach_elsewhere(100));
	take_hits();
	for (int i = 1; i <= 100; i++)
		targets[i]();
	broken |= take_hits() != 100;
	TIMED("detach_100", detach(100));
}

static void time_all(void)
{
	TIMED("attach_all", attach_to(NULL, 0, 0));
	broken |= !take_hits();
	TIMED("detach_all", detach(1));
}

/* Several times, because an interrupt adds its own. The harness takes the least. */
static void mark_for_tally(void)
{
	guard(migrate)();
	for (int i = 0; i < 5; i++) {
		start_quietly();
		pt_mark(PT_MARK_START);
		attach(targets[0], 0);
		pt_mark(PT_MARK_ATTACHED);

		take_hits();
		pt_mark(PT_MARK_START);
		pt_bench_100();
		pt_mark(PT_MARK_CALLED);
		broken |= take_hits() != 1;
		detach(1);
	}
}

static int count_probe(struct kprobe *probe, struct pt_regs *regs)
{
	probe_hits++;
	return 0;
}

static struct kprobe probes[ARRAY_SIZE(targets)];

static void place_probes(bool on)
{
	for (int i = 0; i < ARRAY_SIZE(probes); i++) {
		if (on)
			broken |= register_kprobe(&probes[i]) != 0;
		else
			unregister_kprobe(&probes[i]);
	}
}

static void time_kprobes(void)
{
	static char names[ARRAY_SIZE(probes)][32];

	for (int i = 0; i < ARRAY_SIZE(probes); i++) {
		snprintf(names[i], sizeof(names[i]), "pt_bench:pt_bench_%d", 100 + i);
		probes[i] = (struct kprobe) { .symbol_name = names[i], .pre_handler = count_probe };
	}
	TIMED("kprobes_attach", place_probes(true));
	cost_of_call(1);
	TIMED("kprobes_detach", place_probes(false));
}

/* The functions of pt_sites.h, from the site at @first on. */
static void attach_to_thousand(unsigned long first)
{
	for (unsigned int i = 0; i < 1000; i++)
		attach((void *)first + 16 * i, 0);
}

/* To a registered ops, one call each, and in no order. */
static void add_ten_thousand(struct ftrace_ops *ops, unsigned long first)
{
	for (unsigned int i = 0; i < 10000; i++)
		broken |= ftrace_set_filter_ip(ops, first + 16 * (i * 7919 % 10000), 0, 0) != 0;
}

static void time_additions(unsigned long first)
{
	attach(targets[0], 0);
	TIMED("add_10k", add_ten_thousand(&attached[0]->ops, first));
}

static unsigned long sites[MAX_SITES], chosen[MAX_SITES];
static unsigned int nr_sites;

static void add_sites(const char *text)
{
	for (int len; nr_sites < MAX_SITES && sscanf(text, "%lx%n", &sites[nr_sites], &len) == 1;
	     text += len)
		nr_sites++;
}

/* Afterwards most sites have a set of ops that no other has. */
static void time_halves(void)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int ops = 1; ops <= HALVES; ops++) {
		unsigned int nr = 0;

		for (unsigned int i = 0; i < nr_sites; i++) {
			if (prandom_u32_state(&random) & 1)
				chosen[nr++] = sites[i];
		}
		start_quietly();
		if (ops < HALVES)
			attach_to(chosen, nr, 0);
		else
			TIMED("attach_half", attach_to(chosen, nr, 0));
	}
	broken |= !take_hits();
	nr_sites = 0;
}

/* Gives each site a set of ops, and so a trampoline, of its own. */
static void attach_by_bits(void)
{
	for (int bit = 0; bit < fls(nr_sites); bit++) {
		unsigned int nr = 0;

		for (unsigned int i = 0; i < nr_sites; i++) {
			if ((i + 1) & BIT(bit))
				chosen[nr++] = sites[i];
		}
		attach_to(chosen, nr, 0);
		start_quietly();
	}
	nr_sites = 0;
}

/*
 * "GROUP [SUFFIX]", "attach N", "detach N", "spread ADDRESS", "grow ADDRESS", or
 * "sites ADDRESS...", which the groups "halves" and "bits" use up.
 */
static int run_group(const char *text, const struct kernel_param *param)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} groups[] = {
		{ "calls", time_calls }, { "one", time_one }, { "hundred", time_hundred },
		{ "all", time_all }, { "kprobes", time_kprobes }, { "marks", mark_for_tally },
		{ "halves", time_halves }, { "bits", attach_by_bits },
	};
	unsigned long addr;
	unsigned int nr;
	char name[16];

	*suffix = '\0';
	if (sscanf(text, "attach %u", &nr) == 1 && nr + nr_attached < MAX_OPS)
		attach_elsewhere(nr);
	else if (sscanf(text, "detach %u", &nr) == 1 && nr <= nr_attached)
		detach(nr);
	else if (sscanf(text, "spread %lx", &addr) == 1 && !nr_attached)
		attach_to_thousand(addr);
	else if (sscanf(text, "grow %lx", &addr) == 1 && !nr_attached)
		time_additions(addr);
	else if (str_has_prefix(text, "sites "))
		add_sites(text + strlen("sites "));
	else if (sscanf(text, "%15s %15s", name, suffix) < 1)
		return -EINVAL;

	for (int i = 0; i < ARRAY_SIZE(groups); i++) {
		if (str_has_prefix(text, groups[i].name))
			groups[i].run();
	}
	return broken ? -EDOM : 0;
}

static const struct kernel_param_ops run_ops = { .set = run_group };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("poketrace benchmark");
MODULE_LICENSE("GPL");
