/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TOOL_DUMP_NAMES_H
#define _POKETRACE_TOOL_DUMP_NAMES_H

#include "calls/format.h"
#include "memory.h"

/* Those of vmlinux, of its modules, and of the modules that have gone. */
void add_dump_names(StoredSummary *summary, const struct dump *dump);

#endif /* _POKETRACE_TOOL_DUMP_NAMES_H */
