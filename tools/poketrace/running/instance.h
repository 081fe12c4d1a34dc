/* SPDX-License-Identifier: GPL-2.0 */
/* The rings of any instance: those that it has from the last boot, or those of its recorder. */
#ifndef _POKETRACE_TOOL_INSTANCE_H
#define _POKETRACE_TOOL_INSTANCE_H

#include "calls/writer.h"

/* Is @path the folder of one, or tracefs itself? */
bool is_instance(const char *path);
/* Writes the blocks, and fills in the summary. Exits with the cause if it cannot. */
void copy_instance(struct writer *writer, const char *path);

#endif /* _POKETRACE_TOOL_INSTANCE_H */
