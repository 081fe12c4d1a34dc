/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_SYMBOLS_H
#define _POKETRACE_TEST_SYMBOLS_H

#include "util.h"

struct symbol {
	uint64_t addr;
	char type;
	char *name;
	/* Empty for vmlinux. */
	char *module;
};

/* Sorted by address. */
extern struct symbol *symbols;
extern size_t nr_symbols;

void load_symbols(const char *kallsyms);
uint64_t symbol_address(const char *name);
const struct symbol *symbol_at(uint64_t addr);

/* The length of a site, and where the instruction at one leads: zero if it is no call. */
#ifdef __x86_64__
#define SITE_BYTES 5
#else
#define SITE_BYTES 4
#endif
uint64_t call_target(uint64_t addr, const uint8_t *insn);
/* The same for powerpc's plain branch, by which a site enters its out-of-line stub. */
uint64_t branch_target(uint64_t addr, const uint8_t *insn);

#endif /* _POKETRACE_TEST_SYMBOLS_H */
