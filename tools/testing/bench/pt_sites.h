/* SPDX-License-Identifier: GPL-2.0 */
/* NR_SITES empty functions. The assembler makes them far sooner than the compiler would. */
#ifndef _POKETRACE_TEST_PT_SITES_H
#define _POKETRACE_TEST_PT_SITES_H

#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/stringify.h>

#if defined(CONFIG_X86)
#define BODY	"1: call __fentry__\n" ASM_RET
#elif defined(CONFIG_PPC_FTRACE_OUT_OF_LINE)
#define BODY	"1: nop\nblr\n"
#elif defined(CONFIG_ARCH_USING_PATCHABLE_FUNCTION_ENTRY)
#define BODY	"1: nop\nnop\nblr\n"
#else
#define BODY	"mflr 0\n1: bl _mcount\nblr\n"
#endif

#ifdef CONFIG_FTRACE_MCOUNT_USE_OBJTOOL
#define RECORD	""
#else
#define RECORD	".pushsection " FTRACE_CALLSITE_SECTION ", \"aw\"\n.balign 8\n.quad 1b\n.popsection\n"
#endif

asm(".macro one_site\n"
	".type pt_site_\\@, @function\n"
	".balign 16\n"
	"pt_site_\\@:\n"
	BODY RECORD
	".size pt_site_\\@, . - pt_site_\\@\n"
	".endm\n"
	".pushsection .text\n"
	".rept " __stringify(NR_SITES) "\n"
	"one_site\n"
	".endr\n"
	".popsection\n");

MODULE_DESCRIPTION("poketrace benchmark: many sites");
MODULE_LICENSE("GPL");

#endif /* _POKETRACE_TEST_PT_SITES_H */
