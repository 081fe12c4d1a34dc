// SPDX-License-Identifier: GPL-2.0
/*
 * powerpc only. A number written to "call" goes to int_sqrt() with the MMU off. One written to
 * "untraced" goes to that and to pt_target_a() while paca->ftrace_enabled is clear.
 */
#include <linux/cacheflush.h>
#include <linux/math.h>
#include <linux/slab.h>
#include <asm/interrupt.h>

#include "pt_target.h"

/*
 * pt_detour(argument, function, copy of pt_detour_body) runs the copy with translation off.
 * The copy, which is in the linear map, calls the function and turns translation back on.
 */
extern const u32 pt_detour_body[], pt_detour_end[];
asm(".pushsection .text\n"
	".balign 4\n"
	".type pt_detour, @function\n"
	"pt_detour:\n"
	"	mflr 0; std 0,16(1); stdu 1,-64(1); std 2,24(1)\n"
	"	mfmsr 6; std 6,32(1)\n"
	"	bl pt_detour_leave\n"
	"	ld 2,24(1); addi 1,1,64; ld 0,16(1); mtlr 0; blr\n"
	".size pt_detour, . - pt_detour\n"
	".type pt_detour_leave, @function\n"
	"pt_detour_leave:\n"
	"	mflr 0; std 0,40(1)\n"
	"	li 7," __stringify(1 << MSR_IR_LG | 1 << MSR_DR_LG) "; andc 6,6,7\n"
	"	mtsrr0 5; mtsrr1 6; rfid\n"
	"pt_detour_body:\n"
	"	mr 12,4; mtctr 12; bctrl\n"
	"	ld 4,40(1); mtsrr0 4; ld 4,32(1); mtsrr1 4; rfid\n"
	"pt_detour_end:\n"
	".size pt_detour_leave, . - pt_detour_leave\n"
	".popsection\n");

static unsigned long result;
module_param(result, ulong, 0444);

static int call_unmapped(const char *text, const struct kernel_param *param)
{
	size_t size = (pt_detour_end - pt_detour_body) * sizeof(u32);
	unsigned long argument, flags;
	void *body;

	if (kstrtoul(text, 10, &argument))
		return -EINVAL;
	body = kmemdup(pt_detour_body, size, GFP_KERNEL);
	if (!body)
		return -ENOMEM;
	flush_icache_range((unsigned long)body, (unsigned long)body + size);

	local_irq_save(flags);
	hard_irq_disable();
	result = pt_detour(argument, int_sqrt, body);
	srr_regs_clobbered();
	local_irq_restore(flags);
	kfree(body);
	return 0;
}
pt_command(call, call_unmapped);

static int call_untraced(const char *text, const struct kernel_param *param)
{
	unsigned long (*root)(unsigned long value) = int_sqrt;
	unsigned long argument;

	if (kstrtoul(text, 10, &argument))
		return -EINVAL;
	/* Or the compiler could move the call, which it knows to have no effects. */
	OPTIMIZER_HIDE_VAR(root);
	guard(irqsave)();
	this_cpu_disable_ftrace();
	result = pt_target_a(root(argument));
	this_cpu_enable_ftrace();
	return 0;
}
pt_command(untraced, call_untraced);

MODULE_DESCRIPTION("poketrace test: a call with the MMU off");
MODULE_LICENSE("GPL");
