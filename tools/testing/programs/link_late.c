// SPDX-License-Identifier: GPL-2.0
/*
 * link_late MODULE SYMBOL <IN >OUT: turns a live patch's one call of SYMBOL into a relocation that
 * the kernel applies when MODULE comes. The format is in Documentation/livepatch/.
 */
#include <elf.h>

#include "util.h"

#define SHF_RELA_LIVEPATCH	0x00100000
#define SHN_LIVEPATCH		0xff20

/* The file never moves, so pointers into it stay good while it grows. */
static _Alignas(Elf64_Ehdr) char file[8 << 20];
static size_t size;

static size_t append(const void *bytes, size_t len)
{
	size_t at = (size + 7) & ~7;

	expect("the file is too large", at + len > sizeof(file), false);
	memcpy(file + at, bytes, len);
	size = at + len;
	return at;
}

/* Moves the table to the end of the file, where it can grow. Returns the string's offset. */
static size_t add_string(Elf64_Shdr *table, const char *kind, const char *module, const char *name)
{
	size_t at = table->sh_size;

	table->sh_offset = append(file + table->sh_offset, at);
	table->sh_size += sprintf(file + size, ".klp.%s.%s.%s%s", kind, module, name,
				  strcmp(kind, "sym") ? "" : ",0") + 1;
	size = table->sh_offset + table->sh_size;
	return at;
}

/* Takes the relocation out of @section, and describes a section of its own in @late. */
static Elf64_Sym *take_out(Elf64_Shdr *sections, Elf64_Shdr *section, const char *name,
			   Elf64_Shdr *late)
{
	const Elf64_Shdr *table = &sections[section->sh_link];
	Elf64_Rela *at = (void *)file + section->sh_offset, *end = (void *)at + section->sh_size;

	for (; at < end; at++) {
		Elf64_Sym *symbol = (Elf64_Sym *)(file + table->sh_offset) + ELF64_R_SYM(at->r_info);

		if (strcmp(file + sections[table->sh_link].sh_offset + symbol->st_name, name))
			continue;
		*late = *section;
		late->sh_flags |= SHF_RELA_LIVEPATCH | SHF_ALLOC;
		late->sh_offset = append(at, sizeof(*at));
		late->sh_size = sizeof(*at);
		memmove(at, at + 1, (end - at - 1) * sizeof(*at));
		section->sh_size -= sizeof(*at);
		return symbol;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *sections, late;
	Elf64_Sym *symbol = NULL;

	if (argc != 3)
		errx(2, "usage: link_late MODULE SYMBOL <IN >OUT");
	size = fread(file, 1, sizeof(file), stdin);
	sections = (void *)file + header->e_shoff;
	for (int i = 0; !symbol && i < header->e_shnum; i++) {
		if (sections[i].sh_type == SHT_RELA &&
		    sections[sections[i].sh_info].sh_flags & SHF_EXECINSTR)
			symbol = take_out(sections, &sections[i], argv[2], &late);
	}
	if (!symbol)
		errx(1, "nothing calls %s", argv[2]);
	symbol->st_shndx = SHN_LIVEPATCH;
	symbol->st_name =
		add_string(&sections[sections[late.sh_link].sh_link], "sym", argv[1], argv[2]);
	late.sh_name = add_string(&sections[header->e_shstrndx], "rela", argv[1], "text");

	header->e_shoff = append(sections, header->e_shnum++ * sizeof(late));
	append(&late, sizeof(late));
	return fwrite(file, size, 1, stdout) != 1;
}
