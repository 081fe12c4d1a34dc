/* SPDX-License-Identifier: GPL-2.0 */
/* One line of a tree of calls, as calls and last print it. */
#ifndef _POKETRACE_TOOL_CALL_LINE_H
#define _POKETRACE_TOOL_CALL_LINE_H

#include "reading.h"

enum line_kind { LINE_OPENS, LINE_CLOSES, LINE_IS_WHOLE };

/* It has copies, so it can be kept. */
struct call_line {
	struct call call;
	enum line_kind kind;
	uint64_t time;
	unsigned int cpu;
	unsigned int pid;
	unsigned int depth;
	char name[17];
};

static inline struct call_line line_of(const struct task *task, const struct call *call,
				       enum line_kind kind)
{
	struct call_line line = {
		*call, kind, kind == LINE_CLOSES ? task->now : call->start,
		kind == LINE_CLOSES ? task->cpu : call->cpu, task->pid, call - task->stack
	};

	memcpy(line.name, task->name, sizeof(line.name));
	return line;
}

void print_line(const struct functions *functions, const struct call_line *line);
json_t *json_line(const struct functions *functions, const struct call_line *line);
/* The line that says what has ended the snapshot, if anything has. */
void print_trigger(struct functions *functions, const StoredSnapshot *snapshot);

#endif /* _POKETRACE_TOOL_CALL_LINE_H */
