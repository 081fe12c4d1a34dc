/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel at one time: its regions of code, their symbols, and their bytes. */
#ifndef _POKETRACE_TOOL_KERNEL_H
#define _POKETRACE_TOOL_KERNEL_H

#include <glib.h>

#include "memory.h"

/* What a change is. A region has the kind of the changes that make and end it. */
enum kind {
	KIND_SITE,
	KIND_TRAMPOLINE,
	KIND_BPF,
	KIND_KPROBE,
	KIND_JUMP_LABEL,
	KIND_STATIC_CALL,
	KIND_MODULE,
	KIND_OTHER,
	NR_KINDS
};

extern const char * const kind_names[NR_KINDS];

/* Without a size, it lasts until the next one. */
struct symbol {
	uint64_t addr;
	const char *name;
	uint32_t size;
};

/**
 * struct region - code that comes and goes as a whole
 * @start: its first address
 * @end: the first after it
 * @name: NULL for vmlinux, whose kind is KIND_OTHER. Trampolines are numbered, after a '#'.
 * @module: for a module's text
 * @symbols: of struct symbol, by address; or NULL
 * @kind: what it is
 * @bytes_recorded: how much of it has come in text pokes
 * @is_older: it was there before the recording
 * @is_named: a record of the kernel's has named it
 * @awaits_bytes: it is a new module, whose bytes come once the loader has patched it
 * @is_guessed: it may end before @end
 */
struct region {
	uint64_t start;
	uint64_t end;
	const char *name;
	const char *module;
	GArray *symbols;
	enum kind kind;
	uint64_t bytes_recorded;
	bool is_older;
	bool is_named;
	bool awaits_bytes;
	bool is_guessed;
};

/* A region that has gone stays in @all_regions, so that pointers to it stay good. */
struct kernel {
	const struct arch *arch;
	struct memory *memory;
	GTree *regions;
	GPtrArray *all_regions;
	GStringChunk *names;
	GHashTable *name_uses;
};

/* An address by name. @symbol is NULL if it has none. The symbol ends at @end. */
struct place {
	uint64_t addr;
	const struct region *region;
	const char *symbol;
	uint64_t offset;
	uint64_t end;
};

struct kernel *kernel_new(const struct arch *arch);
void kernel_free(struct kernel *kernel);

/* Takes the place of whatever was there. One that @is_guessed stops short of the next instead. */
struct region *add_region(struct kernel *kernel, const struct region *region);
/* For what a KSYMBOL record names. */
struct region *add_generated(struct kernel *kernel, uint64_t start, uint64_t size,
			     const char *name);
void remove_region(struct kernel *kernel, struct region *region);

/* Any region with a part of that range, or NULL. */
struct region *region_in(const struct kernel *kernel, uint64_t start, uint64_t size);
/* The first region that starts at @addr or later, or NULL. */
struct region *region_from(const struct kernel *kernel, uint64_t addr);

#define for_each_region(region, kernel) \
	for (region = region_from(kernel, 0); region; region = region_from(kernel, region->end))

/* Whether @name is that, with or without its number. */
bool is_called(const char *name, const char *wanted);
bool is_bpf_program(const struct region *region);

/* A region's symbols have to be sorted before they are used. */
void add_symbol(struct region *region, const struct symbol *symbol);
void sort_symbols(struct region *region);

struct place place_of(const struct kernel *kernel, uint64_t addr);
/* As in "read_zero+0x4", with " [module]" after it, or else the address. */
void append_place(GString *text, const struct place *place);

#endif /* _POKETRACE_TOOL_KERNEL_H */
