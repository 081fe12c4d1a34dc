/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions: their names from kallsyms, and their results from BTF. */
#ifndef _POKETRACE_TOOL_NAMES_H
#define _POKETRACE_TOOL_NAMES_H

#include <glib.h>

#include "calls/format.h"

/*
 * The one table from a function's name to its Result. Each call adds the modules that are loaded
 * by then. It is empty if the kernel has no BTF.
 */
GHashTable *read_results(void);
/* Of the function itself, also for a copy that the compiler has made of it. */
Result result_of(GHashTable *results, const char *name);

/* Exits if kallsyms shows us no addresses. */
void check_addresses_are_shown(void);
/* Call this while the recorder runs, which keeps the names of modules that have gone. */
void add_names(StoredSummary *summary, const char *tracefs);

#endif /* _POKETRACE_TOOL_NAMES_H */
