// SPDX-License-Identifier: GPL-2.0
/*
 * Sites that are a call. A function starts:
 *
 *			-mprofile-kernel	-fpatchable-function-entry=2
 *	global entry:	[addis	r2,r12,.TOC.@ha
 *			 addi	r2,r2,.TOC.@l]
 *	local entry:	mflr	r0		nop	-> mflr r0
 *			[std	r0,16(r1)]
 *	site:		bl	_mcount		nop	-> nop, or bl veneer
 */
#include <linux/module.h>
#include <linux/poketrace_arch.h>
#include <linux/unaligned.h>
#include <asm/text-patching.h>

#include "patch.h"

#define BL_MASK		0xfc000003
#define BL		(PPC_RAW_BRANCH(0) | BRANCH_SET_LINK)

void poketrace_arch_encode_site(struct poketrace_poke *poke, unsigned long target)
{
	put_unaligned(target ? BL | PPC_LI(target - poke->ip) : PPC_RAW_NOP(), (u32 *)poke->insn);
}

bool poketrace_arch_holds(const struct poketrace_poke *poke)
{
	return *(const u32 *)poke->ip == get_unaligned((u32 *)poke->insn);
}

bool poketrace_arch_reaches(unsigned long ip, unsigned long target)
{
	return is_offset_in_branch_range(target - ip);
}

/* The linker may have put a stub of its own between a site and _mcount. */
static bool calls_mcount(const u32 *site)
{
	const u32 *first = site[-1] == PPC_RAW_STD(_R0, _R1, PPC_LR_STKOFF) ? site - 2 : site - 1;

	return *first == PPC_RAW_MFLR(_R0) && (*site & BL_MASK) == BL;
}

void poketrace_arch_prepare_site(unsigned long ip, struct module *mod)
{
	const u32 nop = PPC_RAW_NOP(), mflr = PPC_RAW_MFLR(_R0);
	u32 *site = (u32 *)ip;

	if (!IS_ENABLED(CONFIG_ARCH_USING_PATCHABLE_FUNCTION_ENTRY) && calls_mcount(site))
		poketrace_write_early(site, &nop, sizeof(nop));
	else if (IS_ENABLED(CONFIG_ARCH_USING_PATCHABLE_FUNCTION_ENTRY) && site[-1] == nop)
		poketrace_write_early(site - 1, &mflr, sizeof(mflr));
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
	if (!mod)
		return poketrace_near_caller(ip);
	return poketrace_arch_reaches(ip, module_stub(mod)) ? module_stub(mod) : 0;
}
