/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_EDITOR_H
#define _POKETRACE_TRACEFS_EDITOR_H

#include "../filter/draft.h"
#include "words.h"

/**
 * struct poketrace_editor - one open filter file
 * @lock: covers the other fields. event_mutex and ftrace_lock nest inside it.
 * @name: the file's name, for error_log
 * @tr: the instance whose error_log and function commands the file uses; may be NULL
 * @ops: the ops whose filter is edited
 * @is_notrace: the file edits the notrace set of @ops, and not its filter
 * @is_graph: the file is set_graph_function or set_graph_notrace. Those take no commands, and
 *	refuse to remove a function that they do not have.
 * @draft: what closing the file publishes
 * @scanner: collects the bytes of the next word
 * @word: the word at hand, cut into its parts
 * @last: the previous word, if that was a function, to which a "[module]" may yet apply
 * @changed: the sites that @last added or removed, so that a "[module]" can undo that
 * @empty_meant_none: the draft's @empty_means_none before @last, for the same purpose
 * @line: the line that a read of the file has come to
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
