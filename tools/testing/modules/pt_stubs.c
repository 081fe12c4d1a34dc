// SPDX-License-Identifier: GPL-2.0
/*
 * A live patch whose target keeps coming back at another address, on powerpc. Given the
 * address of apply_relocate_add() in "relocate", it applies a late relocation as
 * livepatch does, each time to a new address, until the loader refuses.
 */
#include <linux/slab.h>

#include "pt_target.h"

/* Never run. The relocation makes it a call. */
extern u32 pt_late_call[];
asm(".pushsection .text\n.balign 4\npt_late_call: b .; nop\n.popsection\n");

static noinline __noclone long pt_stubs_traced(long value)
{
	OPTIMIZER_HIDE_VAR(value);
	return value + 1;
}

static int call_traced(const char *text, const struct kernel_param *param)
{
	return pt_expect(pt_stubs_traced(1) == 2);
}
pt_command(call, call_traced);

static unsigned int added;
module_param(added, uint, 0444);

static int exhaust_stubs(const char *text, const struct kernel_param *param)
{
	const struct klp_modinfo *info = THIS_MODULE->klp_info;
	/* The module's own sections, and then three for the relocation. */
	unsigned int code = info->hdr.e_shnum, symbols = code + 1, relocations = code + 2;
	struct elf64_shdr *sections __free(kfree) = kcalloc(code + 3, sizeof(*sections),
							    GFP_KERNEL);
	Elf_Rela rela = { .r_info = R_PPC_REL24 };
	Elf_Sym target = { .st_shndx = SHN_LIVEPATCH, .st_value = (unsigned long)THIS_MODULE };
	int (*apply)(Elf_Shdr *sechdrs, const char *strtab, unsigned int symindex,
		     unsigned int relsec, struct module *mod);

	if (!sections || kstrtoul(text, 16, (unsigned long *)&apply))
		return -EINVAL;
	memcpy(sections, info->sechdrs, code * sizeof(*sections));
	sections[code].sh_addr = (unsigned long)pt_late_call;
	sections[symbols].sh_addr = (unsigned long)&target;
	sections[relocations] = (Elf_Shdr) {
		.sh_addr = (unsigned long)&rela, .sh_size = sizeof(rela), .sh_info = code
	};

	for (; !apply(sections, "", symbols, relocations, THIS_MODULE); added++) {
		unsigned long stub = (unsigned long)pt_late_call +
				     sign_extend32(READ_ONCE(*pt_late_call) & 0x3fffffc, 25);

		if (pt_expect(stub < THIS_MODULE->arch.veneers))
			return -EDOM;
		target.st_value += 16;
	}
	return 0;
}
pt_command(relocate, exhaust_stubs);

MODULE_DESCRIPTION("poketrace test: a live patch that runs out of stubs");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
