/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_PROBE_H
#define _POKETRACE_TRACEFS_PROBE_H

#include "trace.h"

/* Covers all function probes. Inside event_mutex, outside ftrace_lock. */
extern struct mutex poketrace_probe_lock;

/* One line for each site of each probe. Both need the lock above and ftrace_lock. */
unsigned long poketrace_probe_lines(struct trace_array *tr);
void poketrace_show_probe(struct seq_file *m, struct trace_array *tr, unsigned long line);

/* NULL unless @ops, which is registered, is a probe's. */
struct trace_array *poketrace_probe_instance(struct ftrace_ops *ops);

#endif /* _POKETRACE_TRACEFS_PROBE_H */
