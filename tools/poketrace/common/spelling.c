// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "spelling.h"

#define MOST_EDITS	2

/* Can @edits insertions, deletions, changes or swaps of letters turn @a into @b? */
static gboolean is_within(const char *a, const char *b, unsigned int edits)
{
	for (; *a && g_ascii_tolower(*a) == g_ascii_tolower(*b); a++)
		b++;
	if (!*a || !*b)
		return strnlen(*a ? a : b, edits + 1) <= edits;
	return edits && (is_within(a + 1, b, edits - 1) || is_within(a, b + 1, edits - 1) ||
			 is_within(a + 1, b + 1, edits - 1) ||
			 (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, edits - 1)));
}

void offer_name(struct guess *guess, const char *name)
{
	for (unsigned int edits = 0; edits < (guess->best ? guess->edits : MOST_EDITS + 1);
	     edits++) {
		if (is_within(guess->typed, name, edits)) {
			g_free(guess->best);
			guess->best = g_strdup(name);
			guess->edits = edits;
		}
	}
}

const char *advice(const struct guess *guess, const char *otherwise)
{
	return guess->best ? g_strdup_printf("did you mean %s?", guess->best) : otherwise;
}
