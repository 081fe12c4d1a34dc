// SPDX-License-Identifier: GPL-2.0
/* A copy of the names in one text of a module, which can outlive the module and even the boot. */
#include <linux/module.h>
#include <linux/module_symbol.h>
#include <linux/sort.h>

#include "text_names.h"

static_assert(sizeof_field(struct poketrace_names, module) > MODULE_NAME_LEN);

static const char *name_in(const struct module_memory *mem, const struct mod_kallsyms *table,
			   unsigned int index)
{
	const Elf_Sym *symbol = &table->symtab[index];
	const char *name = table->strtab + symbol->st_name;

	if (symbol->st_value - (unsigned long)mem->base >= mem->size || !*name ||
	    is_mapping_symbol(name) || str_has_prefix(name, "__pfx_"))
		return NULL;
	return name;
}

/* The table changes under module_mutex, between the module's own notifiers. A caller has either. */
static const struct mod_kallsyms *table_of(struct module *mod)
{
	return rcu_dereference_protected(mod->kallsyms, true);
}

size_t poketrace_text_bytes(struct module *mod, enum mod_mem_type type)
{
	const struct mod_kallsyms *table = table_of(mod);
	size_t bytes = sizeof(struct poketrace_names);

	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const char *name = name_in(&mod->mem[type], table, i);

		bytes += name ? sizeof(struct poketrace_text_symbol) + strlen(name) + 1 : 0;
	}
	return ALIGN(bytes, 8);
}

static int by_offset(const void *a, const void *b)
{
	const struct poketrace_text_symbol *left = a, *right = b;

	/*
	 * Of several names for one address, kallsyms gives the first, and a search here the last.
	 */
	if (left->offset == right->offset)
		return (left->name_at < right->name_at) - (left->name_at > right->name_at);
	return left->offset < right->offset ? -1 : 1;
}

/* @text has poketrace_text_bytes() of zeros. */
void poketrace_copy_text(struct poketrace_names *text, struct module *mod, enum mod_mem_type type)
{
	const struct module_memory *mem = &mod->mem[type];
	const struct mod_kallsyms *table = table_of(mod);
	unsigned int nr = 0;
	char *strings;

	for (unsigned int i = 0; i < table->num_symtab; i++)
		nr += !!name_in(mem, table, i);
	text->start = (unsigned long)mem->base;
	text->size = mem->size;
	text->epoch = POKETRACE_EVERY_EPOCH;
	strscpy(text->module, mod->name);
	strings = (char *)&text->symbols[nr];
	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const char *name = name_in(mem, table, i);

		if (!name)
			continue;
		text->symbols[text->nr_symbols++] = (struct poketrace_text_symbol) {
			table->symtab[i].st_value - text->start, strings - (char *)text
		};
		memcpy(strings, name, strlen(name));
		strings += strlen(name) + 1;
	}
	text->bytes = ALIGN(strings - (char *)text, 8);
	sort(text->symbols, nr, sizeof(*text->symbols), by_offset, NULL);
}

static void describe(struct poketrace_names *text, unsigned int index,
		     struct poketrace_gone_symbol *symbol)
{
	const struct poketrace_text_symbol *name = &text->symbols[index];

	*symbol = (struct poketrace_gone_symbol) {
		.addr = text->alias + name->offset,
		.size = (index + 1 < text->nr_symbols ? name[1].offset : text->size) - name->offset,
		.name = (char *)text + name->name_at,
		.module = text->module,
	};
}

bool poketrace_text_symbol_at(struct poketrace_names *text, unsigned long alias,
			      struct poketrace_gone_symbol *symbol)
{
	unsigned int low = 0, high = text->nr_symbols;

	if (alias - text->alias >= text->size)
		return false;
	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (text->symbols[middle].offset <= alias - text->alias)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		describe(text, low - 1, symbol);
	return low;
}

/* If there are too few symbols, this subtracts their number from *@index and returns false. */
bool poketrace_nth_text_symbol(struct poketrace_names *text, unsigned int *index,
			       struct poketrace_gone_symbol *symbol)
{
	if (*index < text->nr_symbols) {
		/* Backwards, since a reader of kallsyms takes the first name of an address. */
		describe(text, text->nr_symbols - 1 - *index, symbol);
		return true;
	}
	*index -= text->nr_symbols;
	return false;
}
