// SPDX-License-Identifier: GPL-2.0
/* Scenarios that need the kernel's own timing. Write "NAME [NUMBER]" to "run". */
#include <linux/slab.h>

#include "race.h"

static atomic_t late_calls;

/* Detached tracers stay until their scenario ends, so that a late call is seen, not fatal. */
static LIST_HEAD(tracers);

static notrace void race_callback(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct tracer *tracer = container_of(ops, struct tracer, ops);

	atomic_inc(&tracer->inside);
	atomic_long_inc(&tracer->hits);
	if (tracer->dwell)
		tracer->dwell(tracer);
	if (READ_ONCE(tracer->detached))
		atomic_inc(&late_calls);
	atomic_dec(&tracer->inside);
}

struct tracer *race_attach(void *function, unsigned long flags, void (*dwell)(struct tracer *))
{
	struct tracer *tracer = kzalloc(sizeof(*tracer), GFP_KERNEL);

	if (pt_expect(tracer))
		return NULL;
	tracer->ops.func = race_callback;
	tracer->ops.flags = flags;
	tracer->dwell = dwell;
	list_add(&tracer->link, &tracers);
	if (pt_expect(!ftrace_set_filter_ip(&tracer->ops, (unsigned long)function, 0, 1)) ||
	    pt_expect(!register_ftrace_function(&tracer->ops)))
		return NULL;
	return tracer;
}

int race_detach(struct tracer *tracer)
{
	int err = pt_expect(tracer && !unregister_ftrace_function(&tracer->ops));

	if (err)
		return err;
	WRITE_ONCE(tracer->detached, true);
	err = pt_expect(!atomic_read(&tracer->inside));
	ftrace_free_filter(&tracer->ops);
	return err;
}

static int keep_calling(void *data)
{
	struct caller *caller = data;

	while (!kthread_should_stop()) {
		for (int i = 0; i < 64; i++)
			caller->function(i);
		caller->calls += 64;
		cond_resched();
	}
	return 0;
}

/* Any CPU will do if @cpu is negative. */
int race_start_caller(struct caller *caller, long (*function)(long value), int cpu)
{
	*caller = (struct caller) { .function = function };
	caller->task = kthread_create(keep_calling, caller, "pt_caller");
	if (IS_ERR(caller->task))
		return PTR_ERR(caller->task);
	if (cpu >= 0)
		kthread_bind(caller->task, cpu);
	wake_up_process(caller->task);
	return 0;
}

long race_stop_caller(struct caller *caller)
{
	if (!IS_ERR_OR_NULL(caller->task))
		kthread_stop(caller->task);
	return caller->calls;
}

static void free_tracers(void)
{
	struct tracer *tracer, *next;

	list_for_each_entry_safe(tracer, next, &tracers, link) {
		if (tracer->ops.flags & FTRACE_OPS_FL_ENABLED)
			unregister_ftrace_function(&tracer->ops);
		ftrace_free_filter(&tracer->ops);
		list_del(&tracer->link);
		kfree(tracer);
		cond_resched();
	}
}

static int run_scenario(const char *text, const struct kernel_param *param)
{
	static const struct {
		const char *name;
		int (*run)(int number);
	} scenarios[] = {
		{ "churn", race_churn }, { "sleeper", race_sleeper }, { "runner", race_runner },
		{ "preempted", race_preempted }, { "interrupts", race_interrupts },
		{ "spinner", race_spinner }, { "reuse", race_reuse },
		{ "crowd", race_crowd }, { "spread", race_spread }, { "asleep", race_asleep },
		{ "grow", race_grow }, { "halves", race_halves }, { "each", race_each },
		{ "burst", race_burst }, { "fprobe", race_fprobe }, { "death", race_death },
		{ "list", race_list },
#ifdef CONFIG_HAVE_ACPI_APEI_NMI
		{ "nmis", race_nmis },
#endif
	};
	int number = 0, err = -ENOENT;
	char name[16];

	if (sscanf(text, "%15s %d", name, &number) < 1)
		return -EINVAL;
	atomic_set(&late_calls, 0);
	/* A scenario can be long, and the module's other parameters share this lock. */
	kernel_param_unlock(THIS_MODULE);
	for (int i = 0; i < ARRAY_SIZE(scenarios); i++) {
		if (!strcmp(name, scenarios[i].name))
			err = scenarios[i].run(number);
	}
	free_tracers();
	kernel_param_lock(THIS_MODULE);
	return err ?: pt_expect(!atomic_read(&late_calls));
}
pt_command(run, run_scenario);

/* Beside a scenario, so it leaves that one's tracers alone. */
static int run_stall(const char *text, const struct kernel_param *param)
{
	int seconds;

	if (kstrtoint(text, 10, &seconds))
		return -EINVAL;
	kernel_param_unlock(THIS_MODULE);
	race_stall(seconds);
	kernel_param_lock(THIS_MODULE);
	return 0;
}
pt_command(stall, run_stall);

MODULE_DESCRIPTION("poketrace test: races around attach and detach");
MODULE_LICENSE("GPL");
