// SPDX-License-Identifier: GPL-2.0
#include "symbols.h"

/* Symbols have no sizes, so this is a guess. */
#define LONGEST_FUNCTION	(64 << 10)

static Result classify(const struct btf *btf, uint32_t id)
{
	const int resolved = btf__resolve_type(btf, id);
	const struct btf_type *type = resolved > 0 ? btf__type_by_id(btf, resolved) : NULL;

	if (type && btf_is_ptr(type))
		return RESULT__POINTER;
	if (!type || !(btf_is_int(type) || btf_is_any_enum(type)))
		return RESULT__NOTHING;
	if (type->size == sizeof(int))
		return btf_is_int(type) && !(btf_int_encoding(type) & BTF_INT_SIGNED) ?
		       RESULT__UNSIGNED : RESULT__INT;
	return type->size == 1 ? RESULT__BYTE : type->size == 2 ? RESULT__SHORT : RESULT__LONG;
}

void add_results(GHashTable *results, const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id), *prototype;
		void *result, *earlier;
		char *name;

		if (!btf_is_func(type))
			continue;
		name = (char *)btf__name_by_offset(btf, type->name_off);
		prototype = btf__type_by_id(btf, type->type);
		/* In a dump, the crash may have damaged these too. */
		if (!name || !prototype)
			continue;
		result = GINT_TO_POINTER(classify(btf, prototype->type));
		/* Static functions can share a name, and BTF does not say which is where. */
		if (g_hash_table_lookup_extended(results, name, NULL, &earlier) &&
		    earlier != result)
			result = GINT_TO_POINTER(RESULT__UNKNOWN);
		g_hash_table_insert(results, name, result);
	}
}

Result result_of(GHashTable *results, const char *name)
{
	g_autofree char *bare = strchr(name, '.') ? g_strndup(name, strcspn(name, ".")) : NULL;

	return GPOINTER_TO_INT(g_hash_table_lookup(results, bare ?: name));
}

static StoredSymbol *new_symbol(StoredSummary *summary, uint64_t address, const char *name,
				const char *module)
{
	StoredSymbol *symbol = add_message(summary, symbols, stored_symbol__init);
	static GStringChunk *names;

	names = names ?: g_string_chunk_new(1 << 20);
	symbol->address = address;
	symbol->name = g_string_chunk_insert(names, name);
	symbol->module = g_string_chunk_insert_const(names, module ?: "");
	return symbol;
}

static bool is_end(const StoredSymbol *symbol)
{
	return !strcmp(symbol->name, NO_NAME);
}

void name_code(StoredSummary *summary, uint64_t address, const char *name, const char *module,
	       GHashTable *results)
{
	StoredSymbol *symbol = summary->n_symbols ? summary->symbols[summary->n_symbols - 1] : NULL;

	/* These name the padding before a function. */
	if (g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_"))
		return;
	if (!symbol || symbol->address != address || is_end(symbol))
		symbol = new_symbol(summary, address, name, module);
	/* BTF may know the function by another of its names. */
	if (results && !symbol->returns)
		symbol->returns = result_of(results, name);
	/* The compiler may have dropped the result of such a copy, or given it another. */
	if (symbol->returns != RESULT__NOTHING && (strstr(name, ".isra") || strstr(name, ".part")))
		symbol->returns = RESULT__UNKNOWN;
}

void add_end_of_text(StoredSummary *summary, uint64_t address)
{
	new_symbol(summary, address, NO_NAME, NULL);
}

static int by_address(const void *a, const void *b, void *unused)
{
	const StoredSymbol *left = *(StoredSymbol **)a, *right = *(StoredSymbol **)b;

	return (left->address > right->address) - (left->address < right->address) ?:
	       is_end(left) - is_end(right);
}

void sort_names(StoredSummary *summary)
{
	StoredSymbol **symbols = summary->symbols;
	size_t nr = 0;

	/* This sort is stable, so the best name of an address stays the first. */
	g_qsort_with_data(symbols, summary->n_symbols, sizeof(*symbols), by_address, NULL);
	for (size_t i = 0; i < summary->n_symbols; i++) {
		if (!nr || symbols[nr - 1]->address != symbols[i]->address)
			symbols[nr++] = symbols[i];
		else
			g_free(symbols[i]);
	}
	summary->n_symbols = nr;
}

const StoredSymbol *symbol_at(const StoredSummary *summary, uint64_t address)
{
	size_t low = 0, high = summary->n_symbols;
	const StoredSymbol *symbol;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (summary->symbols[middle]->address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? summary->symbols[low - 1] : NULL;
	return symbol && address - symbol->address < LONGEST_FUNCTION && !is_end(symbol) ? symbol :
											   NULL;
}
