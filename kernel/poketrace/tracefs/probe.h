/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_PROBE_H
#define _POKETRACE_TRACEFS_PROBE_H

#include "trace.h"

/* This covers all function probes. It nests inside event_mutex, and outside ftrace_lock. */
extern struct mutex poketrace_probe_lock;

/*
 * set_ftrace_filter has a line for each site of each probe. These count and print those lines, and
 * need poketrace_probe_lock and ftrace_lock.
 */
unsigned long poketrace_probe_lines(struct trace_array *tr);
void poketrace_show_probe(struct seq_file *m, struct trace_array *tr, unsigned long line);

/* Returns the instance of the probe that has the registered @ops, or NULL if it is no probe's. */
struct trace_array *poketrace_probe_instance(struct ftrace_ops *ops);

#endif /* _POKETRACE_TRACEFS_PROBE_H */
