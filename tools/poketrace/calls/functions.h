/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a file of calls: their names, and what their results mean. */
#ifndef _POKETRACE_TOOL_FUNCTIONS_H
#define _POKETRACE_TOOL_FUNCTIONS_H

#include <glib.h>

#include "format.h"

/**
 * struct function - all the code that has one name in one module
 * @name: may be anything that a file holds
 * @module: NULL for vmlinux
 * @label: the name, with the module in brackets. It is printable ASCII.
 * @id: its index in the list of all
 * @returns: what it returns
 * @is_system_call: it has the name of a system call's entry
 * @is_wanted: it matches the patterns, if there are any
 * @data: for the view
 */
struct function {
	const char *name;
	const char *module;
	char *label;
	unsigned int id;
	Result returns;
	bool is_system_call;
	bool is_wanted;
	void *data;
};

#define CACHED_BITS	14

/**
 * struct functions - those that have been looked up so far
 * @summary: has their symbols
 * @patterns: globs for @is_wanted, or NULL
 * @all: of struct function
 * @by_label: the same
 * @cache: recent answers
 */
struct functions {
	const StoredSummary *summary;
	char **patterns;
	GPtrArray *all;
	GHashTable *by_label;
	struct cached_function {
		uint64_t address;
		uint32_t epoch;
		struct function *function;
	} cache[1 << CACHED_BITS];
};

struct functions *functions_new(const StoredSummary *summary, char **patterns);
void functions_free(struct functions *functions);
struct function *look_up_function(struct functions *functions, uint64_t address, uint32_t epoch);

/* Never NULL: an address that has no name belongs to "(unknown)". */
static inline struct function *function_at(struct functions *functions, uint64_t address,
					   uint32_t epoch)
{
	struct cached_function *cached =
		&functions->cache[address * 0x9e3779b97f4a7c15 >> (64 - CACHED_BITS)];

	if (cached->address != address || cached->epoch != epoch || !cached->function)
		*cached = (struct cached_function) {
			address, epoch, look_up_function(functions, address, epoch)
		};
	return cached->function;
}

/* Does @pattern match @name, or the name of which the compiler made it a copy? */
bool name_matches(const char *pattern, const char *name);
/* Such as "vfs_read+0x4". It never shows the address itself. */
char *describe_address(const struct functions *functions, uint64_t address);

/* The positive number of the error that @value is for @function, or zero. */
unsigned int error_in(const struct function *function, uint64_t value);
/* Such as "-22 (EINVAL)", or NULL if it returns nothing. A value of unknown type ends in "?". */
char *format_result(char buffer[48], const struct function *function, uint64_t value);

#endif /* _POKETRACE_TOOL_FUNCTIONS_H */
