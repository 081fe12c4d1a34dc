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

#endif /* _POKETRACE_TEST_SYMBOLS_H */
