/* SPDX-License-Identifier: GPL-2.0 */
/* Where calls come from: a file of them, a dump of memory, or an instance in tracefs. */
#ifndef _POKETRACE_TOOL_SOURCE_H
#define _POKETRACE_TOOL_SOURCE_H

#include "commands.h"

/* Is @path a dump or an instance? */
bool has_rings(const char *path);
/* Exits with the cause if it cannot. A dump gives a file of calls too, which is only in memory. */
struct call_file *open_calls(const struct options *options, const char *path, bool needs_recorder);

#endif /* _POKETRACE_TOOL_SOURCE_H */
