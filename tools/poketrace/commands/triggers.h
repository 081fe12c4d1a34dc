/* SPDX-License-Identifier: GPL-2.0 */
/* The triggers of poketrace record, from its options to the kernel. */
#ifndef _POKETRACE_TOOL_TRIGGERS_H
#define _POKETRACE_TOOL_TRIGGERS_H

#include "running/session.h"
#include "commands.h"

/* @function is NULL for a warning. @number is the least duration, or the error, or zero. */
struct trigger {
	StoredTrigger__Kind kind;
	const char *option;
	char *function;
	uint64_t number;
};

/* Returns an array of struct trigger, in the order in which the kernel will number them. */
GArray *parse_triggers(const struct options *options);
/* With @is_filtered, their functions are added to the instance's filter too. */
void set_triggers(const struct session *session, const GArray *triggers, bool is_filtered);

#endif /* _POKETRACE_TOOL_TRIGGERS_H */
