// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "common/output.h"
#include "names.h"
#include "users.h"

#define KALLSYMS	"/proc/kallsyms"
#define BTF_FOLDER	"/sys/kernel/btf"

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

/* The names stay in @btf, which is never freed. */
static void add_results(GHashTable *results, const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		void *result, *earlier;
		char *name;

		if (!btf_is_func(type))
			continue;
		name = (char *)btf__name_by_offset(btf, type->name_off);
		result = GINT_TO_POINTER(classify(btf, btf__type_by_id(btf, type->type)->type));
		/* Static functions can share a name, and BTF does not say which is where. */
		if (g_hash_table_lookup_extended(results, name, NULL, &earlier) &&
		    earlier != result)
			result = GINT_TO_POINTER(RESULT__UNKNOWN);
		g_hash_table_insert(results, name, result);
	}
}

GHashTable *read_results(void)
{
	g_autoptr(GDir) folder = g_dir_open(BTF_FOLDER, 0, NULL);
	static GHashTable *results;
	static struct btf *vmlinux;
	struct btf *module;
	const char *name;

	if (!results) {
		results = g_hash_table_new(g_str_hash, g_str_equal);
		libbpf_set_print(NULL);
		vmlinux = btf__parse_raw(BTF_FOLDER "/vmlinux");
		if (vmlinux)
			add_results(results, vmlinux);
	}
	while (vmlinux && folder && (name = g_dir_read_name(folder))) {
		module = strcmp(name, "vmlinux") ? btf__load_module_btf(name, vmlinux) : NULL;
		if (module)
			add_results(results, module);
	}
	return results;
}

Result result_of(GHashTable *results, const char *name)
{
	g_autofree char *bare = strchr(name, '.') ? g_strndup(name, strcspn(name, ".")) : NULL;

	return GPOINTER_TO_INT(g_hash_table_lookup(results, bare ?: name));
}

static FILE *open_list(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		fail("cannot read the names of functions from %s: %s", path, g_strerror(errno));
	return file;
}

void check_addresses_are_shown(void)
{
	FILE *file = open_list(KALLSYMS);
	uint64_t address = 0;
	char type = 'A';

	/* Some per-CPU symbols come first, and one of them is at zero. */
	while (!strchr("tT", type) && fscanf(file, "%lx %c %*[^\n]", &address, &type) == 2)
		continue;
	fclose(file);
	if (!address)
		fail("/proc/kallsyms hides its addresses, so no call would have a name; run: sysctl kernel.kptr_restrict=1");
}

static int by_address(const void *a, const void *b)
{
	const StoredSymbol *left = *(StoredSymbol **)a, *right = *(StoredSymbol **)b;

	return (left->address > right->address) - (left->address < right->address);
}

/* The functions of a module that has gone are listed as data, at their text's alias. */
static bool is_code(const StoredSummary *summary, uint64_t address, char type)
{
	if (type != 'r')
		return type && strchr("tTwW", type);
	for (size_t i = 0; i < summary->n_gone_texts; i++) {
		if (address - summary->gone_texts[i]->alias < summary->gone_texts[i]->size)
			return true;
	}
	return false;
}

/* @line is what follows the address and the type: a name, and perhaps a module in brackets. */
static void add_symbol(StoredSummary *summary, uint64_t address, char *line, GStringChunk *names,
		       GHashTable *results)
{
	char *name = strtok(line, " \t\n"), *module;
	StoredSymbol *symbol;

	/* These name the padding before a function. */
	if (!name || g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_"))
		return;
	module = strtok(NULL, "[]\n");
	symbol = summary->n_symbols ? summary->symbols[summary->n_symbols - 1] : NULL;
	/* Of the names of one address, the kernel lists the best first. BTF may know another. */
	if (!symbol || symbol->address != address) {
		symbol = add_message(summary, symbols, stored_symbol__init);
		symbol->address = address;
		symbol->name = g_string_chunk_insert(names, name);
		symbol->module = g_string_chunk_insert_const(names, module ?: "");
	}
	symbol->returns = symbol->returns ?: result_of(results, name);
	/* The compiler may have dropped the result of such a copy, or given it another. */
	if (symbol->returns != RESULT__NOTHING && (strstr(name, ".isra") || strstr(name, ".part")))
		symbol->returns = RESULT__UNKNOWN;
}

/* Returns a number that changes whenever a text goes. */
static uint64_t add_gone_texts(StoredSummary *summary, const char *tracefs)
{
	g_auto(GStrv) lines = read_lines(tracefs, "flight_modules", NULL);
	StoredGoneText text = STORED_GONE_TEXT__INIT;

	summary->n_gone_texts = 0;
	for (char **line = lines; line && *line; line++) {
		if (sscanf(*line, "first_known_epoch %u", &summary->first_known_epoch) != 1 &&
		    sscanf(*line, "%u %lx %x %lx", &text.last_epoch, &text.start, &text.size,
			   &text.alias) == 4)
			*add_message(summary, gone_texts, stored_gone_text__init) = text;
	}
	return text.alias;
}

static bool has_pokes(const StoredSummary *summary)
{
	for (size_t i = 0; i < summary->n_snapshots; i++) {
		if (summary->snapshots[i]->n_pokes)
			return true;
	}
	return false;
}

/* The list of traceable functions takes a tenth as long to read as kallsyms, and mostly will do. */
static void add_symbols(StoredSummary *summary, GHashTable *results, const char *tracefs)
{
	g_autofree char *sites =
		g_build_filename(tracefs, "available_filter_functions_addrs", NULL);
	const bool needs_all = summary->n_gone_texts || has_pokes(summary);
	GStringChunk *names = g_string_chunk_new(1 << 20);
	FILE *file = open_list(needs_all ? KALLSYMS : sites);
	g_autofree char *line = NULL;
	size_t room = 0;

	summary->n_symbols = 0;
	while (getline(&line, &room, file) > 0) {
		char *rest;
		const uint64_t address = strtoull(line, &rest, 16);

		if (!needs_all)
			add_symbol(summary, address, rest, names, results);
		else if (*rest == ' ' && is_code(summary, address, rest[1]))
			add_symbol(summary, address, rest + 2, names, results);
	}
	fclose(file);
	qsort(summary->symbols, summary->n_symbols, sizeof(void *), by_address);
}

void add_names(StoredSummary *summary, const char *tracefs)
{
	uint64_t before, after = add_gone_texts(summary, tracefs);
	GHashTable *results = read_results();
	int tries = 4;

	summary->has_types = g_hash_table_size(results);
	/*
	 * If a module goes meanwhile, kallsyms may have had neither its names nor their aliases.
	 * Should that go on, the later list leaves its calls unnamed, and never named wrongly.
	 */
	do {
		before = after;
		add_symbols(summary, results, tracefs);
		after = add_gone_texts(summary, tracefs);
	} while (after != before && --tries);
}
