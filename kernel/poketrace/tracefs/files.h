/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_FILES_H
#define _POKETRACE_TRACEFS_FILES_H

#include "trace.h"

/* For the first two, the inode's private data is the trace array, or NULL for the top level. */
extern const struct file_operations poketrace_filter_fops;
extern const struct file_operations poketrace_notrace_fops;
extern const struct file_operations poketrace_graph_filter_fops;
extern const struct file_operations poketrace_graph_notrace_fops;

void poketrace_create_function_lists(struct dentry *parent);

/* These print the whole of poketrace_ops and of poketrace_state. */
int poketrace_show_ops(struct seq_file *m, void *v);
int poketrace_show_state(struct seq_file *m, void *v);

#endif /* _POKETRACE_TRACEFS_FILES_H */
