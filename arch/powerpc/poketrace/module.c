// SPDX-License-Identifier: GPL-2.0
/* A module's veneers take the end of its stubs section. */
#include <linux/module.h>
#include <linux/poketrace_arch.h>

#include "entry.h"

#define MIN_VENEERS	128
#define MAX_VENEERS	1024

static unsigned int veneers_for(unsigned long nr_sites)
{
	/* All of a module's out-of-line stubs share one veneer. */
	if (IS_ENABLED(CONFIG_PPC_FTRACE_OUT_OF_LINE))
		return 1;
	/*
	 * Allow two for each site, since a replaced trampoline keeps its veneer until it is freed.
	 */
	return clamp_val(2 * nr_sites, MIN_VENEERS, MAX_VENEERS);
}

void poketrace_reserve_veneers(const Elf_Ehdr *hdr, Elf_Shdr *sechdrs,
			       const char *secstrings, struct module *mod)
{
	mod->arch.nr_veneers = 0;
	for (unsigned int i = 1; i < hdr->e_shnum; i++) {
		unsigned long nr_sites = sechdrs[i].sh_size / sizeof(unsigned long);

		if (!strcmp(secstrings + sechdrs[i].sh_name, FTRACE_CALLSITE_SECTION))
			mod->arch.nr_veneers = veneers_for(nr_sites);
	}
	sechdrs[mod->arch.stubs_section].sh_size += mod->arch.nr_veneers * VENEER_BYTES;
}

static unsigned long first_veneer(const Elf_Shdr *sechdrs, const struct module *mod)
{
	const Elf_Shdr *stubs = &sechdrs[mod->arch.stubs_section];

	return stubs->sh_addr + stubs->sh_size - mod->arch.nr_veneers * VENEER_BYTES;
}

void poketrace_place_veneers(const Elf_Shdr *sechdrs, struct module *mod)
{
	mod->arch.veneers = first_veneer(sechdrs, mod);
}

/*
 * Keeps the loader's stubs from growing into the veneers. That can happen to a live patch, which
 * needs a new stub each time that the module it patches is loaded at a new address.
 */
bool poketrace_stub_fits(const Elf_Shdr *sechdrs, const struct module *mod, const void *end)
{
	if ((unsigned long)end <= first_veneer(sechdrs, mod))
		return true;
	pr_err("%s: no room for another stub\n", mod->name);
	return false;
}
