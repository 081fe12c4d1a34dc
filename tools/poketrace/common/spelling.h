/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the name that a user may have meant. */
#ifndef _POKETRACE_TOOL_SPELLING_H
#define _POKETRACE_TOOL_SPELLING_H

/* Set only @typed. */
struct guess {
	const char *typed;
	char *best;
	unsigned int edits;
};

void offer_name(struct guess *guess, const char *name);
/* "did you mean ...?", or @otherwise if no name was near. */
const char *advice(const struct guess *guess, const char *otherwise);

#endif /* _POKETRACE_TOOL_SPELLING_H */
