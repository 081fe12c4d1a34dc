// SPDX-License-Identifier: GPL-2.0
/*
 * The manual's example of a rare delay. Write a number of requests to "serve": one in 10,000 takes
 * 5 ms. Write anything to "warn" for a WARN.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>

#define TOKENS_IN_A_BATCH	10000

static unsigned int tokens = TOKENS_IN_A_BATCH / 2;

static noinline __noclone unsigned int pt_refill(void)
{
	mdelay(5);
	return READ_ONCE(tokens) + TOKENS_IN_A_BATCH;
}

static noinline __noclone unsigned int pt_take_token(void)
{
	if (!tokens)
		tokens = pt_refill();
	return tokens--;
}

static noinline __noclone int pt_request(void)
{
	return pt_take_token() ? 0 : -EAGAIN;
}

static int serve(const char *text, const struct kernel_param *param)
{
	unsigned int requests;
	int err = kstrtouint(text, 10, &requests);

	while (!err && requests--) {
		/* Or a request could also be slow because another task has had its CPU. */
		preempt_disable();
		err = pt_request();
		preempt_enable();
		cond_resched();
	}
	return err;
}
module_param_call(serve, serve, NULL, NULL, 0200);

static int warn(const char *text, const struct kernel_param *param)
{
	WARN(!pt_request(), "pt_rare: a request went through\n");
	WARN_ON(!pt_request());
	return 0;
}
module_param_call(warn, warn, NULL, NULL, 0200);

MODULE_DESCRIPTION("poketrace example: a rare delay, and a warning");
MODULE_LICENSE("GPL");
