/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TOOL_WHOLE_FILE_H
#define _POKETRACE_TOOL_WHOLE_FILE_H

#include <stdio.h>
#include <sys/types.h>

/* A file that takes the place of @path only once it is whole. Both exit on an error. */
FILE *begin_file(const char *path, mode_t mode);
void end_file(FILE *file, const char *path);

#endif /* _POKETRACE_TOOL_WHOLE_FILE_H */
