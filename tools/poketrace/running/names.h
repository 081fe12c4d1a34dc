/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's functions: their names from kallsyms, and their results from BTF. */
#ifndef _POKETRACE_TOOL_NAMES_H
#define _POKETRACE_TOOL_NAMES_H

#include <glib.h>

#include "calls/symbols.h"

/*
 * The one table from a function's name to its Result. Each call adds the modules that are loaded
 * by then. It is empty if the kernel has no BTF.
 */
GHashTable *read_results(void);

/* Exits if kallsyms shows us no addresses. */
void check_addresses_are_shown(void);
/* Call this while the recorder runs, which keeps the names of modules that have gone. */
void add_names(StoredSummary *summary, const char *tracefs);
/* The same for the calls of the last boot, given the lines of flight_last_boot. */
void add_names_of_last_boot(StoredSummary *summary, const char *tracefs, char **lines);

#endif /* _POKETRACE_TOOL_NAMES_H */
