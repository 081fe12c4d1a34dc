/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_EDITOR_H
#define _POKETRACE_TRACEFS_EDITOR_H

#include "../filter/draft.h"
#include "words.h"

/**
 * struct poketrace_editor - one open filter file
 * @lock: covers the rest; outside event_mutex and ftrace_lock
 * @name: of the file, for error_log
 * @tr: whose error_log that is, and whose function commands; may be NULL
 * @ops: whose filter is edited
 * @is_notrace: its notrace set instead
 * @is_graph: no commands, and removing what is absent is an error
 * @draft: what closing the file publishes
 * @scanner: the word so far
 * @word: the word at hand, cut into its parts
 * @last: the function that came just before it, if any
 * @changed: what that one added or removed, for a "[module]" to take back
 * @empty_meant_none: the draft's @empty_means_none before that
 * @line: the one that a reader is at
 */
struct poketrace_editor {
	struct mutex lock;
	const char *name;
	struct trace_array *tr;
	struct ftrace_ops *ops;
	bool is_notrace;
	bool is_graph;
	struct poketrace_draft draft;
	struct poketrace_scanner scanner;
	char word[POKETRACE_MAX_WORD + 1];
	char last[POKETRACE_MAX_WORD + 1];
	struct poketrace_ips changed;
	bool empty_meant_none;
	loff_t line;
};

ssize_t poketrace_editor_write(struct poketrace_editor *editor, const char __user *buf,
			       size_t count);
void poketrace_editor_publish(struct poketrace_editor *editor);

#endif /* _POKETRACE_TRACEFS_EDITOR_H */
