/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a kernel, from a dump. It can hold anything, and any page can be missing. */
#ifndef _POKETRACE_TOOL_DUMP_MEMORY_H
#define _POKETRACE_TOOL_DUMP_MEMORY_H

#include <glib.h>
#include <linux/poketrace_dump.h>

#include "file.h"

struct dump {
	const char *path;
	struct dump_file *file;
	struct poketrace_anchor anchor;
};

/* Exits unless the dump is whole, and has an anchor that this program can read. */
void open_dump(struct dump *dump, const char *path);

/* @address is virtual. Returns false, and gives zeros, if any of the bytes is missing. */
bool read_memory(const struct dump *dump, uint64_t address, void *to, size_t size);
/* The same into new memory, which has a null byte after it. NULL if any is missing. */
void *copy_memory(const struct dump *dump, uint64_t address, size_t size);
/* These give zero for what is missing. */
uint64_t read_word(const struct dump *dump, uint64_t address);
uint32_t read_int(const struct dump *dump, uint64_t address);
/* Gives up to @most bytes, as far as they can be read. */
char *read_string(const struct dump *dump, uint64_t address, size_t most);

/* The addresses of the links of one of Linux's lists, without @head, up to any damage. */
GArray *read_list(const struct dump *dump, uint64_t head);

#endif /* _POKETRACE_TOOL_DUMP_MEMORY_H */
