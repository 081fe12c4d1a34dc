// SPDX-License-Identifier: GPL-2.0
/* Loops that run up whatever the engine defers. They use the sites written to "sites". */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/prandom.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "race.h"

#define MAX_SITES	50000

static unsigned long sites[MAX_SITES];
static unsigned int nr_sites;

static int add_sites(const char *text, const struct kernel_param *param)
{
	int used;

	while (nr_sites < MAX_SITES && sscanf(text, "%lx%n", &sites[nr_sites], &used) == 1) {
		nr_sites++;
		text += used;
	}
	return 0;
}
pt_command(sites, add_sites);

static void shuffle(unsigned int nr, u64 seed)
{
	struct rnd_state random;

	prandom_seed_state(&random, seed);
	for (; nr > 1; nr--) {
		unsigned int other = prandom_u32_state(&random) % nr;

		swap(sites[nr - 1], sites[other]);
	}
}

static notrace void ignore(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
}

/* Returns the time that it took, or zero. */
static u64 edit_each(struct ftrace_ops *ops, unsigned int from, unsigned int to, bool remove)
{
	u64 start = local_clock();

	for (unsigned int i = from; i < to; i++) {
		if (pt_expect(!ftrace_set_filter_ip(ops, sites[i], remove, 0)))
			return 0;
	}
	return local_clock() - start;
}

/* Adds @nr addresses to a registered ops, one call each, and takes them out again. */
int race_grow(int nr)
{
	struct tracer *tracer = race_attach(pt_target_a, 0, NULL);
	long memory = global_zone_page_state(NR_FREE_PAGES);
	u64 first, middle, last;
	int err = pt_expect(tracer && nr <= nr_sites);

	if (err)
		return err;
	shuffle(nr_sites, 1);
	first = edit_each(&tracer->ops, 0, nr / 4, false);
	middle = edit_each(&tracer->ops, nr / 4, nr - nr / 4, false);
	last = edit_each(&tracer->ops, nr - nr / 4, nr, false);
	memory = (memory - (long)global_zone_page_state(NR_FREE_PAGES)) * (long)PAGE_SIZE;
	pr_info("pt_race: %d additions took %llu + %llu + %llu ns and %ld bytes\n", nr, first, middle,
		last, memory);
	/* If it were quadratic, the last quarter would take seven times as long as the first. */
	err = pt_expect(first && middle && last) ?: pt_expect(memory < 10 * SZ_1M) ?:
	      pt_expect(last < 2 * first);

	shuffle(nr, 2);
	err = err ?: pt_expect(edit_each(&tracer->ops, 0, nr, true));
	for (int i = 0; !err && i < nr; i++)
		err = pt_expect(ftrace_set_filter_ip(&tracer->ops, sites[i], 1, 0) == -ENOENT);
	atomic_long_set(&tracer->hits, 0);
	pt_target_a(0);
	return err ?: pt_expect(atomic_long_read(&tracer->hits) == 1);
}

/* One call with @nr addresses in no order takes exactly those, or if one is bad none. */
int race_list(int nr)
{
	struct tracer *tracer = race_attach(pt_target_a, 0, NULL);
	int err = pt_expect(tracer && 2 * nr <= nr_sites);
	unsigned long last;

	if (err)
		return err;
	shuffle(nr_sites, 3);
	last = sites[nr - 1];
	sites[nr - 1] = (unsigned long)&nr_sites;
	err = pt_expect(ftrace_set_filter_ips(&tracer->ops, sites, nr, 0, 0) == -EINVAL);
	sites[nr - 1] = last;

	err = err ?: pt_expect(!ftrace_set_filter_ips(&tracer->ops, sites + nr, nr, 0, 0));
	for (int i = 0; !err && i < nr; i++)
		err = pt_expect(ftrace_set_filter_ip(&tracer->ops, sites[i], 1, 0) == -ENOENT);
	return err ?: pt_expect(edit_each(&tracer->ops, nr, 2 * nr, true));
}

static int register_on(struct ftrace_ops *ops, unsigned long *ips, unsigned int nr)
{
	ops->func = ignore;
	return pt_expect(!ftrace_set_filter_ips(ops, ips, nr, 0, 0)) ?:
	       pt_expect(!register_ftrace_function(ops));
}

static void unregister_all(struct ftrace_ops *ops, int nr)
{
	while (ops && nr--) {
		unregister_ftrace_function(&ops[nr]);
		ftrace_free_filter(&ops[nr]);
	}
}

/* Registers @nr ops, each on a random half of the sites. */
int race_halves(int nr)
{
	struct ftrace_ops *ops __free(kvfree) = kvcalloc(nr, sizeof(*ops), GFP_KERNEL);
	int err = pt_expect(ops && nr_sites), done = 0;

	for (; !err && done < nr; done++) {
		shuffle(nr_sites, done);
		err = register_on(&ops[done], sites, nr_sites / 2);
	}
	pr_info("pt_race: %d ops on half of %u sites\n", done - !!err, nr_sites);
	unregister_all(ops, done);
	return err;
}

/* Keeps @nr ops, each on a function of its own, until "asleep" is cleared. */
int race_each(int nr)
{
	struct ftrace_ops *ops __free(kvfree) = kvcalloc(nr, sizeof(*ops), GFP_KERNEL);
	int err = pt_expect(ops && nr <= nr_sites), done = 0;

	for (; !err && done < nr; done++)
		err = register_on(&ops[done], &sites[nr_sites - 1 - done], 1);
	if (!err)
		race_sleep_until_told();
	unregister_all(ops, done);
	return err;
}

/* Attaches, calls and detaches @nr times with no pause. */
int race_burst(int nr)
{
	int err = 0;

	while (!err && nr--) {
		struct tracer *tracer = race_attach(pt_target_a, 0, NULL);

		pt_target_a(0);
		err = race_detach(tracer) ?: pt_expect(atomic_long_read(&tracer->hits) == 1);
	}
	return err;
}

static bool stalling;
module_param(stalling, bool, 0644);

/* Stalls Tasks RCU until "stalling" is cleared, or for @seconds: it can only be preempted. */
void race_stall(int seconds)
{
	unsigned long end = jiffies + seconds * HZ;

	WRITE_ONCE(stalling, true);
	while (READ_ONCE(stalling) && time_before(jiffies, end))
		barrier();
	WRITE_ONCE(stalling, false);
}
