// SPDX-License-Identifier: GPL-2.0
/*
 * Sites. With -mprofile-kernel a function starts:
 *
 *	global entry:	[addis	r2,r12,.TOC.@ha
 *			 addi	r2,r2,.TOC.@l]
 *	local entry:	mflr	r0
 *			[std	r0,16(r1)]
 *	site:		bl	_mcount		-> nop, or bl veneer
 */
#include <linux/module.h>
#include <linux/poketrace_arch.h>
#include <linux/unaligned.h>
#include <asm/code-patching.h>

#define BL_MASK		0xfc000003
#define BL		(PPC_RAW_BRANCH(0) | BRANCH_SET_LINK)

void poketrace_arch_encode_site(struct poketrace_poke *poke, unsigned long target)
{
	put_unaligned(target ? BL | PPC_LI(target - poke->ip) : PPC_RAW_NOP(), (u32 *)poke->insn);
}

bool poketrace_arch_reaches(unsigned long ip, unsigned long target)
{
	return is_offset_in_branch_range(target - ip);
}

/* The linker may have put a stub of its own between a site and _mcount. */
bool poketrace_arch_is_fresh(unsigned long ip)
{
	const u32 *site = (const u32 *)ip;
	const u32 *first = site[-1] == PPC_RAW_STD(_R0, _R1, PPC_LR_STKOFF) ? site - 2 : site - 1;

	return *first == PPC_RAW_MFLR(_R0) && (*site & BL_MASK) == BL;
}

static unsigned long module_stub(const struct module *mod)
{
#ifdef CONFIG_MODULES
	return mod->arch.tramp;
#else
	return 0;
#endif
}

unsigned long poketrace_arch_dispatcher(unsigned long ip, struct module *mod)
{
	const void *entries[] = { ftrace_caller, ftrace_tramp_text, ftrace_tramp_init };

	if (mod)
		return poketrace_arch_reaches(ip, module_stub(mod)) ? module_stub(mod) : 0;

	/* The last is freed with the init text, so only that may use it. */
	for (int i = 0; i < ARRAY_SIZE(entries) - !is_kernel_inittext(ip); i++) {
		if (poketrace_arch_reaches(ip, (unsigned long)entries[i]))
			return (unsigned long)entries[i];
	}
	return 0;
}

/* _mcount and the dispatcher are separate here, and the early writes were flushed. */
void __init poketrace_arch_start(void) { }

/* The init text's stub is static, and goes with the sites that use it. */
void ftrace_free_init_tramp(void) { }

void poketrace_arch_set_gate(bool open)
{
	get_paca()->poketrace_gate = open;
}
