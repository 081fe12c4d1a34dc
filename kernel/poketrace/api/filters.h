/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_FILTERS_H
#define _POKETRACE_FILTERS_H

#include "../sync/lock.h"

/*
 * This ops is never registered. Its filter is set_graph_function, and its notrace set is
 * set_graph_notrace.
 */
extern struct ftrace_ops poketrace_graph_sets;

/* Hands those two sets to the graph tracer after an edit. */
void poketrace_graph_sets_changed(void);

#endif /* _POKETRACE_FILTERS_H */
