// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>
#include <errno.h>

#include "common/output.h"
#include "names.h"
#include "users.h"

#define KALLSYMS	"/proc/kallsyms"
#define BTF_FOLDER	"/sys/kernel/btf"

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

static bool is_alias(const StoredSummary *summary, uint64_t address)
{
	for (size_t i = 0; i < summary->n_gone_texts; i++) {
		if (address - summary->gone_texts[i]->alias < summary->gone_texts[i]->size)
			return true;
	}
	return false;
}

/* The functions of a module that has gone are listed as data, at their text's alias. */
static bool is_code(const StoredSummary *summary, uint64_t address, char type)
{
	return type == 'r' ? is_alias(summary, address) : type && strchr("tTwW", type);
}

/* @line is what follows the address and the type: a name, and perhaps a module in brackets. */
static void add_line(StoredSummary *summary, uint64_t address, char *line, GHashTable *results)
{
	char *name = strtok(line, " \t\n");

	if (name)
		name_code(summary, address, name, strtok(NULL, "[]\n"), results);
}

static int by_last_epoch(const void *a, const void *b, void *unused)
{
	const StoredGoneText *left = *(StoredGoneText **)a, *right = *(StoredGoneText **)b;

	return (left->last_epoch > right->last_epoch) - (left->last_epoch < right->last_epoch);
}

/* Returns a number that changes whenever a text goes. */
static uint64_t add_gone_texts(StoredSummary *summary, char **lines)
{
	StoredGoneText text = STORED_GONE_TEXT__INIT;

	summary->n_gone_texts = 0;
	for (char **line = lines; line && *line; line++) {
		if (sscanf(*line, "first_known_epoch %u", &summary->first_known_epoch) != 1 &&
		    sscanf(*line, "%u %lx %x %lx", &text.last_epoch, &text.start, &text.size,
			   &text.alias) == 4)
			*add_message(summary, gone_texts, stored_gone_text__init) = text;
	}
	g_qsort_with_data(summary->gone_texts, summary->n_gone_texts, sizeof(void *), by_last_epoch,
			  NULL);
	return text.alias;
}

static uint64_t read_gone_texts(StoredSummary *summary, const char *tracefs)
{
	g_auto(GStrv) lines = read_lines(tracefs, "flight_modules", NULL);

	return add_gone_texts(summary, lines);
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
	FILE *file = open_list(needs_all ? KALLSYMS : sites);
	g_autofree char *line = NULL;
	size_t room = 0;

	summary->n_symbols = 0;
	while (getline(&line, &room, file) > 0) {
		char *rest;
		const uint64_t address = strtoull(line, &rest, 16);

		if (!needs_all)
			add_line(summary, address, rest, results);
		else if (*rest == ' ' && is_code(summary, address, rest[1]))
			add_line(summary, address, rest + 2, results);
	}
	fclose(file);
	sort_names(summary);
}

void add_names(StoredSummary *summary, const char *tracefs)
{
	uint64_t before, after = read_gone_texts(summary, tracefs);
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
		after = read_gone_texts(summary, tracefs);
	} while (after != before && --tries);
}

void add_names_of_last_boot(StoredSummary *summary, const char *tracefs, char **lines)
{
	GHashTable *results = read_results();
	size_t nr = 0;

	summary->has_types = g_hash_table_size(results);
	add_gone_texts(summary, lines);
	add_symbols(summary, results, tracefs);
	/* Any other name is of code that merely has the same address in this boot. */
	for (size_t i = 0; i < summary->n_symbols; i++) {
		if (is_alias(summary, summary->symbols[i]->address))
			summary->symbols[nr++] = summary->symbols[i];
	}
	summary->n_symbols = nr;
}
