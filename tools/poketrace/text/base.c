// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

#include "arch.h"
#include "base.h"

/* kallsyms has no sizes, so these are guesses. */
#define LONGEST_PROGRAM		(64 << 10)
#define LONGEST_FUNCTION	(64 << 10)

struct line {
	struct symbol symbol;
	/* NULL for vmlinux. */
	const char *module;
};

static int by_address(const void *a, const void *b)
{
	const struct line *left = a, *right = b;

	return (left->symbol.addr > right->symbol.addr) - (left->symbol.addr < right->symbol.addr);
}

static const char *intern(struct kernel *kernel, const char *name)
{
	return name ? g_string_chunk_insert_const(kernel->names, name) : NULL;
}

/* "ffffffffc0000010 t name\t[module]". Symbols of data and of free memory are passed over. */
static bool parse_line(struct kernel *kernel, char *text, GArray *lines)
{
	struct line line = {};
	char *rest, *type, *name;

	line.symbol.addr = g_ascii_strtoull(text, &rest, 16);
	if (rest == text || *rest != ' ')
		return false;
	type = strtok(rest, " ");
	name = strtok(NULL, "\t\r\n");
	if (!name || type[1])
		return false;
	if (!strchr("tTwW", *type) || !line.symbol.addr || !strcmp(name, "freed_ftrace_trampoline") ||
	    line.symbol.addr > UINT64_MAX - (1 << 20))
		return true;
	line.symbol.name = g_string_chunk_insert(kernel->names, name);
	line.module = intern(kernel, strtok(NULL, "[]\r\n"));
	g_array_append_val(lines, line);
	return true;
}

static char *read_lines(struct kernel *kernel, const char *path, GArray *lines)
{
	g_autofree char *text = NULL;
	FILE *file = fopen(path, "r");
	char *error = NULL;
	size_t room = 0;

	if (!file)
		return g_strdup_printf("%s: %s", path, g_strerror(errno));
	for (unsigned long nr = 1; !error && getline(&text, &room, file) > 0; nr++) {
		if (!parse_line(kernel, text, lines))
			error = g_strdup_printf("%s, line %lu: this is no symbol", path, nr);
	}
	fclose(file);
	g_array_sort(lines, by_address);
	return error;
}

static uint64_t address_of(const GArray *lines, const char *name)
{
	for (size_t i = 0; i < lines->len; i++) {
		const struct line *line = &g_array_index(lines, struct line, i);

		if (!line->module && !strcmp(line->symbol.name, name))
			return line->symbol.addr;
	}
	return 0;
}

static bool is_generated(const char *module)
{
	return !strcmp(module, "bpf") || g_str_has_prefix(module, "__builtin__");
}

/*
 * @region is that of the line before, which is at @last. @start is where the line's module
 * starts, or zero. Returns the region of this line.
 */
static struct region *add_line(struct kernel *kernel, const struct line *line,
			       struct region *region, uint64_t last, uint64_t start)
{
	uint64_t addr = line->symbol.addr, page = kernel->arch->page_size;

	if (is_generated(line->module)) {
		region = add_generated(kernel, addr,
				       strcmp(line->module, "bpf") ? page : LONGEST_PROGRAM,
				       line->symbol.name);
		region->is_older = true;
		return region;
	}
	if (!region || region->module != line->module || addr - last >= LONGEST_FUNCTION) {
		g_autofree char *name = g_strconcat(line->module, ".text", NULL);

		region = add_region(kernel, &(struct region) {
			.start = addr - start < page ? start : addr,
			.name = intern(kernel, name),
			.module = line->module,
			.kind = KIND_MODULE,
			.is_older = true,
			.is_guessed = true,
		});
	}
	/* The last function may go on into the next page. No region is past this one yet. */
	region->end = (addr / page + 2) * page;
	add_symbol(region, &line->symbol);
	return region;
}

/* Where the text of each module starts. kallsyms can also list init functions that have gone. */
static GHashTable *read_modules(struct kernel *kernel, const char *path)
{
	GHashTable *starts = g_hash_table_new(NULL, NULL);
	FILE *file = fopen(path, "r");
	char name[256];
	size_t start;

	if (!file)
		return starts;
	while (fscanf(file, "%255s %*s %*s %*s %*s %zx%*[^\n]", name, &start) == 2)
		g_hash_table_insert(starts, (void *)intern(kernel, name), GSIZE_TO_POINTER(start));
	fclose(file);
	return starts;
}

char *load_kallsyms(struct kernel *kernel, const char *path, const char *modules)
{
	g_autoptr(GHashTable) starts = read_modules(kernel, modules);
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
	struct region vmlinux = { .kind = KIND_OTHER, .is_older = true }, *region = NULL;
	char *error = read_lines(kernel, path, lines);
	uint64_t last = 0;

	vmlinux.start = address_of(lines, "_stext");
	vmlinux.end = address_of(lines, "_etext");
	if (!vmlinux.start || vmlinux.end <= vmlinux.start || vmlinux.end - vmlinux.start > 1 << 30)
		return error ?: g_strconcat(path, " has no address for _stext or _etext", NULL);

	for (size_t i = 0; i < lines->len; i++) {
		const struct line *line = &g_array_index(lines, struct line, i);
		uint64_t start = GPOINTER_TO_SIZE(g_hash_table_lookup(starts, line->module));
		bool in_vmlinux = line->symbol.addr >= vmlinux.start &&
				  line->symbol.addr < vmlinux.end;

		if (line->symbol.addr < start)
			continue;
		if (in_vmlinux && !line->module)
			add_symbol(&vmlinux, &line->symbol);
		else if (!in_vmlinux && line->module)
			region = add_line(kernel, line, region, last, start);
		last = line->symbol.addr;
	}
	add_region(kernel, &vmlinux);
	return error;
}

/* Only what regions cover is code. Between them lies memory that was free, or held data. */
static char *load_segment(struct kernel *kernel, const GElf_Phdr *segment, int fd, const char *path)
{
	static uint8_t bytes[1 << 16];
	struct region *region;

	for_each_region(region, kernel) {
		uint64_t end = MIN(region->end, segment->p_vaddr + segment->p_filesz);
		ssize_t got;

		for (uint64_t at = MAX(region->start, segment->p_vaddr); at < end; at += got) {
			uint64_t offset = segment->p_offset + (at - segment->p_vaddr);

			got = pread(fd, bytes, MIN(sizeof(bytes), end - at), offset);
			if (got <= 0)
				return g_strdup_printf("%s, at offset %lu: %s", path, offset,
						       got ? g_strerror(errno) :
							     "the file is cut short");
			memory_write(kernel->memory, at, bytes, got);
		}
	}
	return NULL;
}

static char *load_segments(struct kernel *kernel, Elf *elf, int fd, const char *path)
{
	char *error = NULL;
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || !header.e_phnum)
		return g_strdup_printf("%s, at offset 0: this is no ELF file with segments", path);
	if (header.e_machine != kernel->arch->elf_machine)
		return g_strdup_printf("%s is not of %s, as the recording is", path,
				       kernel->arch->name);
	for (int i = 0; !error && i < header.e_phnum; i++) {
		if (!gelf_getphdr(elf, i, &segment))
			error = g_strdup_printf("%s, at offset %lu: %s", path, header.e_phoff,
						elf_errmsg(-1));
		else if (segment.p_type == PT_LOAD)
			error = load_segment(kernel, &segment, fd, path);
	}
	return error;
}

char *load_kcore(struct kernel *kernel, const char *path)
{
	int fd = open(path, O_RDONLY);
	char *error;
	Elf *elf;

	if (fd < 0)
		return g_strdup_printf("%s: %s", path, g_strerror(errno));
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	error = load_segments(kernel, elf, fd, path);
	elf_end(elf);
	close(fd);
	return error;
}
