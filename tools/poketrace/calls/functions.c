// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>

#include "common/units.h"
#include "functions.h"
#include "symbols.h"

static void free_function(void *function)
{
	g_free(((struct function *)function)->label);
	g_free(function);
}

struct functions *functions_new(const StoredSummary *summary, char **patterns)
{
	struct functions *functions = g_new0(struct functions, 1);

	functions->summary = summary;
	functions->patterns = patterns;
	functions->all = g_ptr_array_new_with_free_func(free_function);
	functions->by_label = g_hash_table_new(g_str_hash, g_str_equal);
	return functions;
}

void functions_free(struct functions *functions)
{
	g_hash_table_unref(functions->by_label);
	g_ptr_array_unref(functions->all);
	g_free(functions);
}

/* Returns the module's text that had @address in @epoch or later, and has gone since. */
static const StoredGoneText *gone_text_at(const StoredSummary *summary, uint64_t address,
					  uint32_t epoch)
{
	for (size_t i = 0; i < summary->n_gone_texts; i++) {
		const StoredGoneText *text = summary->gone_texts[i];

		if (text->last_epoch >= epoch && address - text->start < text->size)
			return text;
	}
	return NULL;
}

static const StoredSymbol *symbol_in_epoch(const StoredSummary *summary, uint64_t address,
					   uint32_t epoch)
{
	static const StoredSymbol unknown = { .name = NO_NAME, .module = "" };
	const StoredGoneText *text = gone_text_at(summary, address, epoch);
	const StoredSymbol *symbol =
		symbol_at(summary, text ? text->alias + (address - text->start) : address);

	if (!symbol || (*symbol->module && epoch < summary->first_known_epoch))
		return &unknown;
	return symbol;
}

bool name_matches(const char *pattern, const char *name)
{
	g_autofree char *bare = g_strndup(name, strcspn(name, "."));

	return !fnmatch(pattern, name, 0) || !fnmatch(pattern, bare, 0);
}

static bool is_system_call(const char *name)
{
	static GRegex *pattern;

	/* rt_sigreturn gives back whatever the interrupted code had in that register. */
	pattern = pattern ?: g_regex_new("^(__(x64|ia32|x32|se|do)_)?(compat_)?sys_(?!.*sigreturn)",
					 G_REGEX_RAW, 0, NULL);
	return g_regex_match(pattern, name, 0, NULL);
}

struct function *look_up_function(struct functions *functions, uint64_t address, uint32_t epoch)
{
	const StoredSymbol *symbol = symbol_in_epoch(functions->summary, address, epoch);
	g_autofree char *full = g_strdup_printf(*symbol->module ? "%s [%s]" : "%s%s", symbol->name,
						symbol->module);
	g_autofree char *label = g_strescape(full, "\"");
	struct function *function = g_hash_table_lookup(functions->by_label, label);

	if (function)
		return function;
	function = g_new(struct function, 1);
	*function = (struct function) {
		.name = symbol->name,
		.module = *symbol->module ? symbol->module : NULL,
		.label = g_steal_pointer(&label),
		.id = functions->all->len,
		.returns = symbol->returns <= RESULT__POINTER ? symbol->returns : RESULT__UNKNOWN,
		.is_wanted = !functions->patterns,
	};
	function->is_system_call = !function->module && is_system_call(function->name) &&
				   (!function->returns || function->returns == RESULT__LONG);
	if (function->is_system_call)
		function->returns = RESULT__LONG;
	if (functions->summary->lacks_returns)
		function->returns = RESULT__NOTHING;
	for (char **pattern = functions->patterns; pattern && *pattern; pattern++)
		function->is_wanted |= name_matches(*pattern, function->name);
	g_ptr_array_add(functions->all, function);
	g_hash_table_insert(functions->by_label, function->label, function);
	return function;
}

char *describe_address(const struct functions *functions, uint64_t address)
{
	const StoredSymbol *symbol = symbol_at(functions->summary, address);

	/* A text poke has no epoch, so it could be in any of the modules that had this address. */
	if (!symbol || gone_text_at(functions->summary, address, 0))
		return g_strdup("code without a name");
	return g_strdup_printf("%s+0x%lx", symbol->name, address - symbol->address);
}

unsigned int error_in(const struct function *function, uint64_t value)
{
	switch (function->returns) {
	case RESULT__UNKNOWN:
		/* An int may have zeros above it, but no pointer has only its low half so. */
		if (value >> 32 && ~value >> 32)
			return 0;
		G_GNUC_FALLTHROUGH;
	case RESULT__INT:
	case RESULT__UNSIGNED:
		value = (int32_t)value;
		G_GNUC_FALLTHROUGH;
	case RESULT__LONG:
	case RESULT__POINTER:
		return -value <= MAX_ERROR ? -value : 0;
	default:
		return 0;
	}
}

char *format_result(char buffer[48], const struct function *function, uint64_t value)
{
	const char *doubt = function->returns == RESULT__UNKNOWN ? "?" : "";
	const unsigned int error = error_in(function, value);

	if (function->returns == RESULT__NOTHING)
		return NULL;
	if (function->returns == RESULT__BYTE)
		sprintf(buffer, "%u", (uint8_t)value);
	else if (function->returns == RESULT__SHORT)
		sprintf(buffer, "%u", (uint16_t)value);
	else if (function->returns == RESULT__UNSIGNED)
		sprintf(buffer, "%u", (uint32_t)value);
	else if (error_name(error))
		sprintf(buffer, "-%u (%s)%s", error, error_name(error), doubt);
	else if (function->returns == RESULT__INT)
		sprintf(buffer, "%d", (int32_t)value);
	else if (function->returns == RESULT__POINTER && !value)
		sprintf(buffer, "NULL");
	else if (function->returns != RESULT__POINTER && (int64_t)value == (int32_t)value)
		sprintf(buffer, "%d%s", (int32_t)value, doubt);
	else
		sprintf(buffer, "0x%lx%s", value, doubt);
	return buffer;
}
