// SPDX-License-Identifier: GPL-2.0
/* The names of a dumped kernel's functions, from the tables that the kernel itself uses. */
#include <bpf/libbpf.h>
#include <elf.h>

#include "calls/symbols.h"
#include "common/output.h"
#include "names.h"

#define LONGEST_NAME		512
#define LONGEST_MODULE_NAME	56
#define NR_TOKENS		256
#define CHUNK			4096

static GHashTable *read_results(const struct dump *dump)
{
	GHashTable *results = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree void *raw = copy_memory(dump, dump->anchor.btf, dump->anchor.btf_bytes);
	const struct btf *btf;

	libbpf_set_print(NULL);
	btf = raw && dump->anchor.btf ? btf__new(raw, dump->anchor.btf_bytes) : NULL;
	if (btf)
		add_results(results, btf);
	return results;
}

/* kallsyms_names, whose length is not known before its end. */
struct name_bytes {
	const struct dump *dump;
	uint64_t next;
	bool is_missing;
	uint8_t chunk[CHUNK];
};

static void fetch_chunk(struct name_bytes *bytes)
{
	bytes->is_missing |= !read_memory(bytes->dump, bytes->next & -CHUNK, bytes->chunk, CHUNK);
}

static uint8_t next_byte(struct name_bytes *bytes)
{
	if (!(bytes->next % CHUNK))
		fetch_chunk(bytes);
	return bytes->chunk[bytes->next++ % CHUNK];
}

/* A name is a count of one or two bytes, and that many tokens. Its first letter is its type. */
static void next_name(struct name_bytes *bytes, char **tokens, GString *name)
{
	unsigned int nr = next_byte(bytes);

	if (nr >= 128)
		nr += (next_byte(bytes) - 1) * 128;
	g_string_truncate(name, 0);
	for (nr = MIN(nr, LONGEST_NAME); nr; nr--)
		g_string_append(name, tokens[next_byte(bytes)]);
}

static uint64_t address_of(const struct poketrace_kallsyms *kallsyms, const int32_t *offsets,
			   size_t index)
{
	switch (kallsyms->style) {
	case POKETRACE_KALLSYMS_FROM_ENTRY:
		return kallsyms->offsets + index * sizeof(*offsets) + offsets[index];
	case POKETRACE_KALLSYMS_FROM_BASE:
		return kallsyms->base + (uint32_t)offsets[index];
	default:
		return kallsyms->base + ~offsets[index];
	}
}

static void add_vmlinux(StoredSummary *summary, const struct dump *dump, GHashTable *results)
{
	const struct poketrace_kallsyms *kallsyms = &dump->anchor.kallsyms;
	g_autofree int32_t *offsets =
		copy_memory(dump, kallsyms->offsets, kallsyms->count * sizeof(*offsets));
	g_auto(GStrv) tokens = g_new0(char *, NR_TOKENS + 1);
	struct name_bytes bytes = { dump, kallsyms->names };
	g_autoptr(GString) name = g_string_new(NULL);
	uint16_t starts[NR_TOKENS];

	bytes.is_missing = !read_memory(dump, kallsyms->token_index, starts, sizeof(starts));
	for (size_t i = 0; i < NR_TOKENS; i++)
		tokens[i] = read_string(dump, kallsyms->token_table + starts[i], LONGEST_NAME);
	fetch_chunk(&bytes);
	for (size_t i = 0; offsets && !bytes.is_missing && i < kallsyms->count; i++) {
		next_name(&bytes, tokens, name);
		if (name->len > 1 && strchr("tTwW", *name->str))
			name_code(summary, address_of(kallsyms, offsets, i), name->str + 1, NULL,
				  results);
	}
	if (!offsets || bytes.is_missing)
		fail("%s lacks the kernel's own data, such as its names; a dump level of up to 31 keeps those",
		     dump->path);
}

static void add_text(StoredSummary *summary, const struct dump *dump, uint64_t module,
		     uint64_t start, uint64_t size)
{
	const struct poketrace_fields *at = &dump->anchor.at;
	const uint64_t table = read_word(dump, module + at->module_symbols);
	const uint64_t strings = read_word(dump, table + at->symbols_strings);
	const size_t nr = size ? read_int(dump, table + at->symbols_count) : 0;
	const uint64_t first = read_word(dump, table + at->symbols_table);
	g_autofree Elf64_Sym *symbols = copy_memory(dump, first, nr * sizeof(*symbols));
	g_autofree char *owner = read_string(dump, module + at->module_name, LONGEST_MODULE_NAME);

	for (size_t i = 0; symbols && i < nr; i++) {
		g_autofree char *name = NULL;

		if (symbols[i].st_value - start >= size)
			continue;
		name = read_string(dump, strings + symbols[i].st_name, LONGEST_NAME);
		/* The assembler's own labels start so. */
		if (*name && *name != '.' && *name != '$')
			name_code(summary, symbols[i].st_value, name, owner, NULL);
	}
	if (size)
		add_end_of_text(summary, start + size);
}

static void add_modules(StoredSummary *summary, const struct dump *dump)
{
	g_autoptr(GArray) links = read_list(dump, dump->anchor.modules);
	const struct poketrace_fields *at = &dump->anchor.at;

	for (size_t i = 0; i < links->len; i++) {
		const uint64_t module = g_array_index(links, uint64_t, i) - at->module_list;

		add_text(summary, dump, module, read_word(dump, module + at->module_text),
			 read_int(dump, module + at->module_text_size));
		add_text(summary, dump, module, read_word(dump, module + at->module_init),
			 read_int(dump, module + at->module_init_size));
	}
}

/* Returns false if the text is damaged. */
static bool add_gone_text(StoredSummary *summary, const struct dump *dump, uint64_t address)
{
	const size_t bytes = read_int(dump, address + offsetof(struct poketrace_names, bytes));
	g_autofree struct poketrace_names *text = copy_memory(dump, address, bytes);
	StoredGoneText *stored;

	if (!text || !poketrace_names_are_sound(text, bytes))
		return false;
	stored = add_message(summary, gone_texts, stored_gone_text__init);
	stored->last_epoch = text->epoch;
	stored->start = text->start;
	stored->size = text->size;
	stored->alias = text->alias;
	/* Of several names for one address, the text has the best last. */
	for (size_t i = text->nr_symbols; i--;)
		name_code(summary, text->alias + text->symbols[i].offset,
			  (char *)text + text->symbols[i].name_at, text->module, NULL);
	return true;
}

static void add_gone_texts(StoredSummary *summary, const struct dump *dump)
{
	const struct poketrace_anchor *anchor = &dump->anchor;
	g_autoptr(GArray) links = read_list(dump, anchor->gone_texts);

	summary->first_known_epoch = read_int(dump, anchor->first_known_epoch);
	for (size_t i = links->len; i--;) {
		/* Its calls must not be put down to a module that had its address later. */
		if (!add_gone_text(summary, dump,
				   g_array_index(links, uint64_t, i) + anchor->at.gone_text))
			summary->first_known_epoch = read_int(dump, anchor->text_epoch);
	}
}

void add_dump_names(StoredSummary *summary, const struct dump *dump)
{
	g_autoptr(GHashTable) results = read_results(dump);

	summary->has_types = g_hash_table_size(results);
	add_vmlinux(summary, dump, results);
	add_modules(summary, dump);
	add_gone_texts(summary, dump);
	sort_names(summary);
}
