/* SPDX-License-Identifier: GPL-2.0 */
/* The changes of a perf recording that --symbol, --kind, --since and --until choose. */
#ifndef _POKETRACE_TOOL_CHOICE_H
#define _POKETRACE_TOOL_CHOICE_H

#include "commands.h"

struct choice {
	char **symbols;
	unsigned int kinds;
	uint64_t since;
	uint64_t until;
};

/* Exits unless the options make sense. */
struct choice parse_choice(const struct options *options, const struct replay *replay);
/* Is the change of the right kind and in the right place, whatever its time? */
bool is_chosen_place(const struct choice *choice, const struct change *change);

static inline bool is_chosen_time(const struct choice *choice, uint64_t time)
{
	return time >= choice->since && time <= choice->until;
}

#endif /* _POKETRACE_TOOL_CHOICE_H */
