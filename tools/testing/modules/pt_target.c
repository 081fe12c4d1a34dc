// SPDX-License-Identifier: GPL-2.0
/* Functions that nothing calls but the tests. */
#include <linux/delay.h>
#include <linux/trace_clock.h>

#include "pt_target.h"

/* Read through the module's own TOC on powerpc. */
static long one = 1;

noinline long pt_target_a(long value)
{
	return value + READ_ONCE(one);
}
EXPORT_SYMBOL_GPL(pt_target_a);

noinline long pt_target_b(long value)
{
	return value + READ_ONCE(one);
}
EXPORT_SYMBOL_GPL(pt_target_b);

noinline long pt_target_c(long value)
{
	return value + READ_ONCE(one);
}
EXPORT_SYMBOL_GPL(pt_target_c);

noinline long pt_target_many(long a, long b, long c, long d, long e, long f, long g, long h,
			     long i, long j)
{
	return a * READ_ONCE(one) + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i +
	       10 * j;
}
EXPORT_SYMBOL_GPL(pt_target_many);

/* pt_late has a static function of this name too. */
static noinline __noclone long pt_twin(long value)
{
	return value + READ_ONCE(one);
}

/* Calls a through its local entry and, by a pointer, its global one; then b. */
static noinline __noclone long pt_target_outer(long value)
{
	long (*global_entry)(long value) = pt_target_a;

	OPTIMIZER_HIDE_VAR(global_entry);
	return pt_target_b(global_entry(pt_target_a(value))) - 2;
}

static noinline __noclone long pt_target_stack(long value)
{
	return pt_target_many(1, 2, 3, 4, 5, 6, 7, 8, 9, value) - 284 - 9 * value;
}

static noinline __noclone long pt_target_slow(long value)
{
	mdelay(2);
	return value;
}

/* Nearly all of its time is its callee's. */
static noinline __noclone long pt_target_waiter(long value)
{
	return pt_target_slow(value) + READ_ONCE(one);
}

/* What the last function returned beyond its argument: 1, unless it is patched. */
static long gain;
module_param(gain, long, 0444);

/* How long the last command's calls took, by the clock that tracers use. */
static unsigned long took_us;
module_param(took_us, ulong, 0444);

static noinline int pt_target_call(const char *text, const struct kernel_param *param)
{
	static const struct {
		const char *name;
		long (*function)(long value);
	} targets[] = {
		{ "a", pt_target_a }, { "b", pt_target_b }, { "c", pt_target_c },
		{ "twin", pt_twin }, { "outer", pt_target_outer }, { "stack", pt_target_stack },
		{ "waiter", pt_target_waiter },
	};
	unsigned int times;
	char name[8];
	u64 start;

	if (sscanf(text, "%7s %u", name, &times) != 2)
		return -EINVAL;
	for (int i = 0; i < ARRAY_SIZE(targets); i++) {
		if (strcmp(name, targets[i].name))
			continue;
		start = trace_clock_local();
		while (times--)
			gain = targets[i].function(times) - times;
		took_us = DIV_ROUND_UP(trace_clock_local() - start, NSEC_PER_USEC);
		return 0;
	}
	return -ENOENT;
}
pt_command(call, pt_target_call);

MODULE_DESCRIPTION("poketrace test: functions to trace");
MODULE_LICENSE("GPL");
