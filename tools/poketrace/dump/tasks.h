/* SPDX-License-Identifier: GPL-2.0 */
/* What the tasks and the CPUs of a dumped kernel were doing. */
#ifndef _POKETRACE_TOOL_DUMP_TASKS_H
#define _POKETRACE_TOOL_DUMP_TASKS_H

#include "calls/format.h"
#include "memory.h"

/* Adds the task at @address, if it is in any call that the recorder with @mark has seen begin. */
void add_task(StoredSnapshot *snapshot, const struct dump *dump, uint64_t mark, uint64_t address,
	      unsigned int cpu);
/* The same for all tasks but the idle ones. */
void add_tasks(StoredSnapshot *snapshot, const struct dump *dump, uint64_t mark);
void add_places(StoredSnapshot *snapshot, const struct dump *dump);

#endif /* _POKETRACE_TOOL_DUMP_TASKS_H */
