/* SPDX-License-Identifier: GPL-2.0 */
/* A change in words, and as JSON. */
#ifndef _POKETRACE_TOOL_DESCRIBE_H
#define _POKETRACE_TOOL_DESCRIBE_H

#include "common/output.h"
#include "replay.h"

/* Such as "sh/59". */
void append_task(GString *text, const struct change *change);
void append_where(GString *text, const struct change *change);
/* Such as "nop -> callq ftrace_trampoline#1". */
void append_what(GString *text, const struct kernel *kernel, const struct change *change);

/* Whether append_what() gives a length in place of this code's instructions. */
bool is_summed_up(const struct change *change, const struct code *code);

/* With @full, long code has its instructions too. */
json_t *json_change(const struct kernel *kernel, const struct change *change, bool full);

#endif /* _POKETRACE_TOOL_DESCRIBE_H */
