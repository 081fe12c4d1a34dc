/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_FILES_H
#define _POKETRACE_TRACEFS_FILES_H

#include "trace.h"

/* The inode's private data is the trace array, or NULL for the top level. */
extern const struct file_operations poketrace_filter_fops;
extern const struct file_operations poketrace_notrace_fops;
extern const struct file_operations poketrace_graph_filter_fops;
extern const struct file_operations poketrace_graph_notrace_fops;

void poketrace_create_function_lists(struct dentry *parent);
void poketrace_create_ops_file(struct dentry *parent);
void poketrace_create_state_file(struct dentry *parent);

#endif /* _POKETRACE_TRACEFS_FILES_H */
