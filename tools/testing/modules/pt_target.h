/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_PT_TARGET_H
#define _POKETRACE_TEST_PT_TARGET_H

#include <linux/ftrace.h>
#include <linux/module.h>

/* Each returns its argument plus one. */
long pt_target_a(long value);
long pt_target_b(long value);
long pt_target_c(long value);

/* Returns the sum of each argument times its position. The last two come on the stack. */
long pt_target_many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
		    long j);

/* The direct trampolines of pt_direct. */
void pt_first(void);
void pt_second(void);
void pt_jumped(void);

/* Written in assembly, in pt_real_mode. */
unsigned long pt_detour(unsigned long argument, void *function, void *body);

/* A module parameter that runs @handler on what is written to it. */
#define pt_command(name, handler)						\
	static const struct kernel_param_ops name##_ops = { .set = handler };	\
	module_param_cb(name, &name##_ops, NULL, 0200)

/* For functions that return an error code. */
#define pt_expect(condition)							\
	((condition) ? 0 : (pr_err("%s:%d: not true: %s\n", __FILE_NAME__, __LINE__, #condition), \
			    -EDOM))

#endif /* _POKETRACE_TEST_PT_TARGET_H */
