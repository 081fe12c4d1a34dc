/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a dump, whatever its format: physical memory, VMCOREINFO and registers. */
#ifndef _POKETRACE_TOOL_DUMP_FILE_H
#define _POKETRACE_TOOL_DUMP_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SMALLEST_PAGE	4096

struct dump_file;

/* Does @path begin as a dump does? */
bool is_dump(const char *path);
/* Exits unless it is a whole dump. */
struct dump_file *open_dump_file(const char *path);
void close_dump_file(struct dump_file *file);

/* The bytes lie within SMALLEST_PAGE. Returns false if they are missing. */
bool read_physical(const struct dump_file *file, uint64_t address, void *to, size_t size);
/* The value of a line of VMCOREINFO, which the caller frees, or NULL. */
char *read_vmcoreinfo(const struct dump_file *file, const char *key);
/* The address of the next instruction, in the file's set of registers with that @index. */
bool read_place(const struct dump_file *file, unsigned int index, uint64_t *address);

#endif /* _POKETRACE_TOOL_DUMP_FILE_H */
