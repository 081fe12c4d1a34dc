// SPDX-License-Identifier: GPL-2.0
/* Kernel symbols, and decoding a call. */
#include "symbols.h"

struct symbol *symbols;
size_t nr_symbols;

static int by_address(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->addr > right->addr) - (left->addr < right->addr);
}

void load_symbols(const char *kallsyms)
{
	FILE *file = open_text(kallsyms);
	size_t room = 0, sorted = 0;
	char line[1024], *rest;

	while (fgets(line, sizeof(line), file)) {
		struct symbol symbol = { .addr = strtoull(line, &rest, 16), .type = rest[1] };

		if (!strchr("tTwW", symbol.type))
			continue;
		symbol.name = strdup(strtok(rest + 3, "\t\n"));
		symbol.module = strdup(strtok(NULL, "[]\n") ?: "");
		if (nr_symbols == room) {
			room = 2 * room + 1024;
			symbols = grown(symbols, room * sizeof(symbol));
		}
		symbols[nr_symbols++] = symbol;
		sorted += !*symbol.module;
	}
	fclose(file);
	/* Those of vmlinux come first, lowest, and in order. */
	qsort(symbols + sorted, nr_symbols - sorted, sizeof(*symbols), by_address);
}

uint64_t symbol_address(const char *name)
{
	for (size_t i = 0; i < nr_symbols; i++) {
		if (!strcmp(symbols[i].name, name))
			return symbols[i].addr;
	}
	errx(1, "no symbol %s", name);
}

const struct symbol *symbol_at(uint64_t addr)
{
	size_t i = 0;

	while (i + 1 < nr_symbols && symbols[i + 1].addr <= addr)
		i++;
	/* Of aliases, the first. */
	while (i && symbols[i - 1].addr == symbols[i].addr)
		i--;
	return &symbols[i];
}
