// SPDX-License-Identifier: GPL-2.0
/* Direct calls on pt_target_a() and pt_target_b(), or on int_sqrt(), driven by "command". */
#include <linux/version.h>

#include "pt_target.h"

unsigned long pt_first_hits, pt_second_hits;
module_param_named(first, pt_first_hits, ulong, 0644);
module_param_named(second, pt_second_hits, ulong, 0644);

#define TRAMPOLINE(name, body)					\
	asm(".pushsection .text, \"ax\", @progbits\n"		\
	    ".balign 16\n"					\
	    ".type " #name ", @function\n"			\
	    #name ":\n"						\
	    body						\
	    ".size " #name ", . - " #name "\n"			\
	    ".popsection\n")

#ifdef CONFIG_X86
#define COUNT(hits) ASM_ENDBR CALL_DEPTH_ACCOUNT "incq " #hits "(%rip)\n" ASM_RET

/* Right only if it is jumped to: it then returns to the parent, in the function's place. */
TRAMPOLINE(pt_jumped, ASM_ENDBR CALL_DEPTH_ACCOUNT "lea 7(%rdi), %rax\n" ASM_RET);
#else
/* Only r11 and r12 are free, and r2 is another module's. */
#define COUNT(hits)								\
	"mflr 12; bcl 20,31,1f; 1: mflr 11; mtlr 12\n"				\
	"addis 11,11,(" #hits " - 1b)@ha; addi 11,11,(" #hits " - 1b)@l\n"	\
	"ld 12,0(11); addi 12,12,1; std 12,0(11); blr\n"
#endif

TRAMPOLINE(pt_first, COUNT(pt_first_hits));
TRAMPOLINE(pt_second, COUNT(pt_second_hits));

static struct ftrace_ops direct, rival;

static int attach(struct ftrace_ops *ops, char *functions)
{
	return ftrace_set_filter(ops, functions, strlen(functions), 1) ?:
	       register_ftrace_direct(ops, (unsigned long)pt_first);
}

/* As BPF does, it answers an IPMODIFY ops with another target. */
static int adapt(struct ftrace_ops *ops,
#if LINUX_VERSION_MAJOR >= 7
		 unsigned long ip,
#endif
		 enum ftrace_ops_cmd cmd)
{
	if (cmd == FTRACE_OPS_CMD_ENABLE_SHARE_IPMODIFY_PEER)
		return modify_ftrace_direct_nolock(ops, (unsigned long)pt_second);
	if (cmd == FTRACE_OPS_CMD_DISABLE_SHARE_IPMODIFY_PEER)
		return modify_ftrace_direct_nolock(ops, (unsigned long)pt_first);
	return 0;
}

static int run_command(const char *text, const struct kernel_param *param)
{
	if (sysfs_streq(text, "single"))
		return attach(&direct, "pt_target_a");
	if (sysfs_streq(text, "multi"))
		return attach(&direct, "pt_target_[ab]");
	if (sysfs_streq(text, "vmlinux"))
		return attach(&direct, "int_sqrt");
	if (sysfs_streq(text, "sharing")) {
		direct.ops_func = adapt;
		return attach(&direct, "pt_target_[ab]");
	}
	if (sysfs_streq(text, "rival"))
		return attach(&rival, "pt_target_a");
	if (sysfs_streq(text, "widen"))
		return ftrace_set_filter_ip(&direct, (unsigned long)pt_target_c, 0, 0);
	if (sysfs_streq(text, "modify"))
		return modify_ftrace_direct(&direct, (unsigned long)pt_second);
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_JMP
	if (sysfs_streq(text, "jump"))
		return modify_ftrace_direct(&direct, ftrace_jmp_set((unsigned long)pt_jumped));
#endif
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
