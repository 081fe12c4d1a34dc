// SPDX-License-Identifier: GPL-2.0
/* Lists of patterns that wait for a module to load. */
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "waiting.h"

#define MAX_TEXT_BYTES	SZ_64K
#define SEPARATOR	":mod:"

static size_t line_length(const char *function, const char *module)
{
	return strlen(function) + strlen(SEPARATOR) + strlen(module) + strlen("\n");
}

/* Returns -ENOSPC if the patterns would take more than MAX_TEXT_BYTES when printed. */
int poketrace_waiting_add(struct poketrace_waiting *waiting, const char *function,
			  const char *module)
{
	size_t function_size = strlen(function) + 1, module_size = strlen(module) + 1;
	size_t text_bytes = waiting->text_bytes + line_length(function, module);
	struct poketrace_pattern *pattern;

	if (text_bytes > MAX_TEXT_BYTES)
		return -ENOSPC;
	pattern = kmalloc(struct_size(pattern, function, function_size + module_size), GFP_KERNEL);
	if (!pattern)
		return -ENOMEM;
	memcpy(pattern->function, function, function_size);
	pattern->module = memcpy(pattern->function + function_size, module, module_size);
	list_add_tail(&pattern->link, &waiting->patterns);
	waiting->text_bytes = text_bytes;
	return 0;
}

void poketrace_waiting_delete(struct poketrace_waiting *waiting, struct poketrace_pattern *pattern)
{
	waiting->text_bytes -= line_length(pattern->function, pattern->module);
	list_del(&pattern->link);
	kfree(pattern);
}

/*
 * Removes the pattern for @function in @module, or all patterns for @module if @function is "*".
 * Returns -EINVAL if there was none.
 */
int poketrace_waiting_withdraw(struct poketrace_waiting *waiting, const char *function,
			       const char *module)
{
	struct poketrace_pattern *pattern, *next;
	int err = -EINVAL;

	list_for_each_entry_safe(pattern, next, &waiting->patterns, link) {
		if (strcmp(pattern->module, module))
			continue;
		if (!strcmp(function, "*") || !strcmp(pattern->function, function)) {
			poketrace_waiting_delete(waiting, pattern);
			err = 0;
		}
	}
	return err;
}

/* Copies @from into @waiting, which must be empty, and stays so on failure. */
int poketrace_waiting_copy(struct poketrace_waiting *waiting, const struct poketrace_waiting *from)
{
	const struct poketrace_pattern *pattern;

	list_for_each_entry(pattern, &from->patterns, link) {
		int err = poketrace_waiting_add(waiting, pattern->function, pattern->module);

		if (err) {
			poketrace_waiting_free(waiting);
			return err;
		}
	}
	return 0;
}

void poketrace_waiting_free(struct poketrace_waiting *waiting)
{
	struct poketrace_pattern *pattern, *next;

	list_for_each_entry_safe(pattern, next, &waiting->patterns, link)
		poketrace_waiting_delete(waiting, pattern);
}

bool poketrace_waits_for(const struct poketrace_waiting *waiting, const char *module)
{
	const struct poketrace_pattern *pattern;

	list_for_each_entry(pattern, &waiting->patterns, link) {
		if (!strcmp(pattern->module, module))
			return true;
	}
	return false;
}

/* Prints the patterns in the form in which a user writes them. */
void poketrace_waiting_show(struct seq_file *m, const struct poketrace_waiting *waiting)
{
	const struct poketrace_pattern *pattern;

	list_for_each_entry(pattern, &waiting->patterns, link)
		seq_printf(m, "%s" SEPARATOR "%s\n", pattern->function, pattern->module);
}
