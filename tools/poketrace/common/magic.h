/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the format of a file by its first bytes. */
#ifndef _POKETRACE_TOOL_MAGIC_H
#define _POKETRACE_TOOL_MAGIC_H

#include <stdbool.h>

/* @magic has at most 32 bytes. */
bool starts_with(int fd, const char *magic);
/* False for anything but a regular file that can be read. */
bool file_starts_with(const char *path, const char *magic);

#endif /* _POKETRACE_TOOL_MAGIC_H */
