/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the table of symbols of a summary, with what each function returns. */
#ifndef _POKETRACE_TOOL_SYMBOLS_H
#define _POKETRACE_TOOL_SYMBOLS_H

#include <bpf/btf.h>
#include <glib.h>

#include "format.h"

/* The name of code that has none. */
#define NO_NAME		"(unknown)"

/* @results goes from a function's name to its Result. The names stay in @btf. */
void add_results(GHashTable *results, const struct btf *btf);
/* Of the function itself, also for a copy that the compiler has made of it. */
Result result_of(GHashTable *results, const char *name);

/* Of the names of one address, add the best first. @module and @results may be NULL. */
void name_code(StoredSummary *summary, uint64_t address, const char *name, const char *module,
	       GHashTable *results);
/* Keeps the last function of a text from lending its name to whatever code follows. */
void add_end_of_text(StoredSummary *summary, uint64_t address);
/* Call this after the last symbol. */
void sort_names(StoredSummary *summary);

/* NULL if @address has no name. */
const StoredSymbol *symbol_at(const StoredSummary *summary, uint64_t address);

#endif /* _POKETRACE_TOOL_SYMBOLS_H */
