// SPDX-License-Identifier: GPL-2.0
/* poketrace image: an ELF file with a section and a segment for each stretch of known code. */
#include <libelf.h>

#include "common/whole_file.h"
#include "commands.h"

/* Past this, ELF counts sections in ways that not every reader follows. */
#define MAX_STRETCHES (SHN_LORESERVE - 4)

struct stretch {
	const struct region *region;
	uint64_t start;
	size_t len;
	uint8_t *bytes;
	Elf64_Shdr *header;
};

struct image {
	const struct kernel *kernel;
	Elf *elf;
	GArray *stretches;
	GArray *symbols;
	/* Of sections and of symbols. */
	GString *names;
	uint64_t known_bytes;
	unsigned int nr_incomplete;
};

static void *checked(void *result)
{
	if (!result)
		fail("libelf: %s", elf_errmsg(-1));
	return result;
}

static void find_stretches(struct image *image, const struct region *region)
{
	const struct memory *memory = image->kernel->memory;
	struct stretch stretch = { .region = region, .start = region->start };
	uint64_t known = 0;

	for (; stretch.start < region->end; stretch.start += stretch.len) {
		stretch.start += memory_gap(memory, stretch.start, region->end - stretch.start);
		stretch.len = memory_read(memory, stretch.start, NULL, region->end - stretch.start);
		if (!stretch.len)
			break;
		stretch.bytes = g_malloc(stretch.len);
		memory_read(memory, stretch.start, stretch.bytes, stretch.len);
		g_array_append_val(image->stretches, stretch);
		known += stretch.len;
	}
	image->known_bytes += known;
	/* A page of kprobes is mostly empty, and the end of a guessed region may be no code. */
	image->nr_incomplete += region->kind != KIND_KPROBE &&
				(region->is_guessed ? !known : known < region->end - region->start);
}

static size_t add_name(struct image *image, const char *name)
{
	size_t at = image->names->len;

	g_string_append_len(image->names, name, strlen(name) + 1);
	return at;
}

static Elf64_Shdr *add_section(struct image *image, size_t name, Elf64_Word type, void *bytes,
			       size_t len)
{
	Elf_Scn *section = checked(elf_newscn(image->elf));
	Elf64_Shdr *header = checked(elf64_getshdr(section));
	Elf_Data *data = checked(elf_newdata(section));

	data->d_buf = bytes;
	data->d_size = len;
	data->d_type = type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE;
	data->d_align = type == SHT_SYMTAB ? sizeof(uint64_t) : 1;
	header->sh_name = name;
	header->sh_type = type;
	return header;
}

static void add_function(struct image *image, const char *name, uint64_t addr, size_t section)
{
	const struct stretch *stretch =
		&g_array_index(image->stretches, struct stretch, section - 1);
	uint64_t end = stretch->start + stretch->len;
	Elf64_Sym symbol = {
		.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
		.st_shndx = section,
		.st_value = addr,
	};

	if (addr < stretch->start || addr >= end)
		return;
	symbol.st_name = add_name(image, name);
	symbol.st_size = MIN(place_of(image->kernel, addr).end, end) - addr;
	g_array_append_val(image->symbols, symbol);
}

static bool starts_with_symbol(const struct region *region)
{
	return region->symbols && region->symbols->len &&
	       g_array_index(region->symbols, struct symbol, 0).addr <= region->start;
}

/* @next_symbol is how far the symbols of the stretch's region have been added. */
static void add_stretch(struct image *image, size_t section, size_t *next_symbol)
{
	struct stretch *stretch = &g_array_index(image->stretches, struct stretch, section - 1);
	const struct region *region = stretch->region;

	stretch->header = add_section(image, add_name(image, region->name ?: ".text"), SHT_PROGBITS,
				      stretch->bytes, stretch->len);
	stretch->header->sh_flags = SHF_ALLOC | SHF_EXECINSTR;
	stretch->header->sh_addr = stretch->start;
	/* Also where the first symbol comes later, or objdump cuts that function short. */
	if (region->name && !starts_with_symbol(region))
		add_function(image, region->name, region->start, section);
	if (section == 1 || stretch[-1].region != region)
		*next_symbol = 0;
	for (; region->symbols && *next_symbol < region->symbols->len; ++*next_symbol) {
		const struct symbol *symbol =
			&g_array_index(region->symbols, struct symbol, *next_symbol);

		if (symbol->addr >= stretch->start + stretch->len)
			break;
		add_function(image, symbol->name, symbol->addr, section);
	}
}

/* Returns the index of the section with the names. */
static size_t add_tables(struct image *image)
{
	size_t symtab = add_name(image, ".symtab"), strtab = add_name(image, ".strtab");
	Elf64_Shdr *header = add_section(image, symtab, SHT_SYMTAB, image->symbols->data,
					 image->symbols->len * sizeof(Elf64_Sym));

	header->sh_entsize = sizeof(Elf64_Sym);
	header->sh_link = image->stretches->len + 2;
	/* Only the empty first symbol is local. */
	header->sh_info = 1;
	add_section(image, strtab, SHT_STRTAB, image->names->str, image->names->len);
	return header->sh_link;
}

static void write_elf(struct image *image, int fd, const char *path)
{
	size_t nr = image->stretches->len, next_symbol = 0;
	Elf64_Phdr *segments;
	Elf64_Ehdr *header;

	elf_version(EV_CURRENT);
	image->elf = checked(elf_begin(fd, ELF_C_WRITE, NULL));
	header = checked(elf64_newehdr(image->elf));
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_EXEC;
	header->e_version = EV_CURRENT;
	header->e_machine = image->kernel->arch->elf_machine;
	header->e_flags = image->kernel->arch->elf_flags;
	segments = checked(elf64_newphdr(image->elf, nr));

	add_name(image, "");
	g_array_set_size(image->symbols, 1);
	for (size_t section = 1; section <= nr; section++)
		add_stretch(image, section, &next_symbol);
	header->e_shstrndx = add_tables(image);

	/* The first update only places the sections. */
	if (elf_update(image->elf, ELF_C_NULL) < 0)
		fail("libelf: %s", elf_errmsg(-1));
	for (size_t i = 0; i < nr; i++) {
		const Elf64_Shdr *section =
			g_array_index(image->stretches, struct stretch, i).header;

		segments[i] = (Elf64_Phdr) {
			.p_type = PT_LOAD,
			.p_flags = PF_R | PF_X,
			.p_offset = section->sh_offset,
			.p_vaddr = section->sh_addr,
			.p_paddr = section->sh_addr,
			.p_filesz = section->sh_size,
			.p_memsz = section->sh_size,
			.p_align = 1,
		};
	}
	if (elf_update(image->elf, ELF_C_WRITE) < 0)
		fail("%s: %s", path, elf_errmsg(-1));
	elf_end(image->elf);
}

static void free_stretch(void *stretch)
{
	g_free(((struct stretch *)stretch)->bytes);
}

enum status run_image(const struct options *options, struct replay *replay)
{
	g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(struct stretch));
	g_autoptr(GArray) symbols = g_array_new(false, true, sizeof(Elf64_Sym));
	g_autoptr(GString) names = g_string_new(NULL);
	struct image image = { replay->kernel, .stretches = stretches, .symbols = symbols,
			       .names = names };
	const struct region *region;
	FILE *file;

	g_array_set_clear_func(stretches, free_stretch);
	advance_to(replay, parse_time(replay, options->at, UINT64_MAX));
	for_each_region(region, replay->kernel)
		find_stretches(&image, region);
	if (stretches->len > MAX_STRETCHES)
		fail("the code is in %u pieces, and an image holds at most %d", stretches->len,
		     MAX_STRETCHES);
	if (!stretches->len) {
		begin_output(options->json);
		note("no code is known at that time, so no file was written");
		return end_replay(replay, STATUS_NO);
	}
	file = begin_file(options->output, 0666);
	write_elf(&image, fileno(file), options->output);
	end_file(file, options->output);

	begin_output(options->json);
	if (options->json) {
		print_member("file", json_text(options->output));
		print_member("bytes", json_integer(image.known_bytes));
		print_member("sections", json_integer(stretches->len));
		print_member("symbols", json_integer(symbols->len - 1));
	} else {
		print_text(options->output, PLAIN, 0);
		fprintf(out, ": %lu bytes of code in %u sections, with %u symbols\n",
			image.known_bytes, stretches->len, symbols->len - 1);
	}
	if (image.nr_incomplete)
		note("regions of code whose bytes are not all known, such as new BPF programs: %u",
		     image.nr_incomplete);
	return end_replay(replay, STATUS_OK);
}
