// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "choice.h"

static unsigned int parse_kind(const char *word)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (int kind = 0; kind < NR_KINDS; kind++) {
		if (!g_ascii_strcasecmp(word, kind_names[kind]))
			return 1 << kind;
		g_string_append_printf(all, "%s%s", kind ? ", " : "", kind_names[kind]);
	}
	fail("'%s' is no kind; choose from %s", word, all->str);
}

static unsigned int parse_kinds(const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, ",", 0);
	unsigned int kinds = 0;

	for (char **word = words; *word; word++)
		kinds |= parse_kind(g_strdelimit(g_strstrip(*word), " _", '-'));
	return kinds ?: parse_kind("");
}

static bool has_name(const struct place *place, const char *pattern)
{
	const char *module = place->region ? place->region->module : NULL;

	return (place->symbol &&
		(is_called(place->symbol, pattern) || !fnmatch(pattern, place->symbol, 0))) ||
	       (module && !fnmatch(pattern, module, 0));
}

struct choice parse_choice(const struct options *options, const struct replay *replay)
{
	const struct choice choice = {
		.symbols = options->symbols,
		.kinds = options->kinds ? parse_kinds(options->kinds) : ~0U,
		.since = parse_time(replay, options->since, 0),
		.until = parse_time(replay, options->until, UINT64_MAX),
	};

	if (choice.since > choice.until)
		fail("--since is after --until");
	return choice;
}

bool is_chosen_place(const struct choice *choice, const struct change *change)
{
	if (!(choice->kinds & 1 << change->kind))
		return false;
	for (char **pattern = choice->symbols; pattern && *pattern; pattern++) {
		if (has_name(&change->subject, *pattern))
			return true;
	}
	return !choice->symbols;
}
