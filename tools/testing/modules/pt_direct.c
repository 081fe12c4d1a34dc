// SPDX-License-Identifier: GPL-2.0
/* Direct calls on pt_target_a() and pt_target_b(), driven through "command". x86 only. */
#include <asm/ibt.h>
#include <asm/nospec-branch.h>

#include "pt_target.h"

unsigned long pt_first_hits, pt_second_hits;
module_param_named(first, pt_first_hits, ulong, 0644);
module_param_named(second, pt_second_hits, ulong, 0644);

#define COUNTING_TRAMPOLINE(name)				\
	asm(".pushsection .text, \"ax\", @progbits\n"		\
	    ".type " #name ", @function\n"			\
	    #name ":\n"						\
	    ASM_ENDBR CALL_DEPTH_ACCOUNT			\
	    "incq " #name "_hits(%rip)\n"			\
	    ASM_RET						\
	    ".size " #name ", . - " #name "\n"			\
	    ".popsection\n")

COUNTING_TRAMPOLINE(pt_first);
COUNTING_TRAMPOLINE(pt_second);

static struct ftrace_ops direct, rival;

static int attach(struct ftrace_ops *ops, char *functions)
{
	return ftrace_set_filter(ops, functions, strlen(functions), 1) ?:
	       register_ftrace_direct(ops, (unsigned long)pt_first);
}

static int run_command(const char *text, const struct kernel_param *param)
{
	if (sysfs_streq(text, "single"))
		return attach(&direct, "pt_target_a");
	if (sysfs_streq(text, "multi"))
		return attach(&direct, "pt_target_[ab]");
	if (sysfs_streq(text, "rival"))
		return attach(&rival, "pt_target_a");
	if (sysfs_streq(text, "widen"))
		return ftrace_set_filter_ip(&direct, (unsigned long)pt_target_c, 0, 0);
	if (sysfs_streq(text, "modify"))
		return modify_ftrace_direct(&direct, (unsigned long)pt_second);
	if (sysfs_streq(text, "detach"))
		return unregister_ftrace_direct(&direct, direct.direct_call, true);
	return -EOPNOTSUPP;
}
pt_command(command, run_command);

static void __exit pt_direct_exit(void)
{
	unregister_ftrace_direct(&direct, direct.direct_call, true);
	unregister_ftrace_direct(&rival, rival.direct_call, true);
	ftrace_free_filter(&rival);
}
module_exit(pt_direct_exit);

MODULE_DESCRIPTION("poketrace test: direct calls");
MODULE_LICENSE("GPL");
