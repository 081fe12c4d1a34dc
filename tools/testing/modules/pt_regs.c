// SPDX-License-Identifier: GPL-2.0
/* What callbacks see, and what their changes do. It loads only if all is right. */
#include "pt_target.h"

static struct viewer {
	struct ftrace_ops ops;
	unsigned long ip;
	unsigned long parent_ip;
	unsigned long argument;
	bool has_all_regs;
	int turn;
} viewers[3];

static int turns;

/* The dispatcher always saves all registers. */
static bool dispatched;
module_param(dispatched, bool, 0);

static notrace void view(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	struct viewer *viewer = container_of(ops, struct viewer, ops);

	viewer->ip = ip;
	viewer->parent_ip = parent_ip;
	viewer->argument = ftrace_regs_get_argument(fregs, 0);
	viewer->has_all_regs = ftrace_get_regs(fregs);
	viewer->turn = ++turns;
}

static noinline long replacement(long a, long b, long c, long d, long e, long f, long g, long h,
				 long i, long j)
{
	return -(a + i + j);
}

static notrace void redirect(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	view(ip, parent_ip, ops, fregs);
	ftrace_regs_set_instruction_pointer(fregs, (unsigned long)replacement);
}

static notrace void add_to_argument(unsigned long ip, unsigned long parent_ip,
				    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	view(ip, parent_ip, ops, fregs);
#ifdef CONFIG_X86
	arch_ftrace_regs(fregs)->regs.di += 1000;
#else
	arch_ftrace_regs(fregs)->regs.gpr[3] += 1000;
#endif
}

static noinline long call_target(void)
{
	long result = pt_target_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);

	/* Not a tail call: this function is to be the parent. */
	barrier();
	return result;
}

static int attach(int index, ftrace_func_t func, unsigned long flags)
{
	struct ftrace_ops *ops = &viewers[index].ops;

	*ops = (struct ftrace_ops) { .func = func, .flags = flags };
	return ftrace_set_filter_ip(ops, (unsigned long)pt_target_many, 0, 1) ?:
	       register_ftrace_function(ops);
}

static int check_views(void)
{
	const struct viewer *first = &viewers[0], *second = &viewers[1], *third = &viewers[2];

	return attach(0, view, 0) ?:
	       pt_expect(call_target() == 385 && first->argument == 1) ?:
	       pt_expect(first->ip - (unsigned long)pt_target_many <= 16) ?:
	       pt_expect(first->parent_ip - (unsigned long)call_target < 256) ?:
	       pt_expect(dispatched || !first->has_all_regs) ?:
	       attach(1, add_to_argument, FTRACE_OPS_FL_SAVE_REGS) ?:
	       pt_expect(call_target() == 1385 && second->has_all_regs) ?:
	       pt_expect(second->argument == 1 && first->argument == 1001) ?:
	       attach(2, redirect, FTRACE_OPS_FL_IPMODIFY) ?:
	       pt_expect(call_target() == -1020) ?:
	       pt_expect(third->turn < second->turn && second->turn < first->turn) ?:
	       pt_expect(first->ip == third->ip && first->parent_ip == third->parent_ip);
}

static int __init pt_regs_init(void)
{
	int err = check_views();

	for (int i = 0; i < ARRAY_SIZE(viewers); i++) {
		unregister_ftrace_function(&viewers[i].ops);
		ftrace_free_filter(&viewers[i].ops);
	}
	return err ?: pt_expect(call_target() == 385);
}
module_init(pt_regs_init);

static void __exit pt_regs_exit(void) { }
module_exit(pt_regs_exit);

MODULE_DESCRIPTION("poketrace test: registers in callbacks");
MODULE_LICENSE("GPL");
