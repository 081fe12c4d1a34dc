/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands on a file of calls have in common. */
#ifndef _POKETRACE_TOOL_READING_H
#define _POKETRACE_TOOL_READING_H

#include "calls/model.h"
#include "common/units.h"
#include "commands.h"

/* Applies --snapshot, --task and --function. Exits if the file has no such thing. */
struct model begin_reading(const struct options *options, const struct call_file *file);
/* Says what the last walk could not see, and ends the output. */
enum status end_reading(struct model *model, enum status status);

/* Exits if the file has only calls. @what is the command or the option that needs more. */
void need_returns(const struct call_file *file, const char *what);

/* One sentence on all that is missing from the last walk's totals, or NULL. */
char *describe_losses(const struct model *model);
/* Such as "vfs_read took 5.00 ms, in task 59 on CPU 1". */
char *describe_trigger(struct functions *functions, const StoredTrigger *trigger);
json_t *json_snapshots(struct functions *functions, size_t first, size_t end);

/* "task", "softirq", "hardirq" or "nmi". */
const char *level_name(unsigned int level);

#endif /* _POKETRACE_TOOL_READING_H */
