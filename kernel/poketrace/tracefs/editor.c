// SPDX-License-Identifier: GPL-2.0
/* Applies the words written to a filter file, one operation each. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../api/filters.h"
#include "../filter/match.h"
#include "../update/selection.h"
#include "command.h"
#include "editor.h"

/* The causes that error_log gives. They go on from the values of enum poketrace_miss. */
enum cause {
	CAUSE_UNKNOWN_COMMAND = POKETRACE_MISS_INDEX + 1,
	CAUSE_CLONED,
	CAUSE_COMMAND_REFUSED,
	CAUSE_TOO_LONG,
	CAUSE_NOT_IN_MODULE,
	CAUSE_NOT_IN_SET,
	CAUSE_TOO_MANY_WAITING,
	CAUSE_NO_MEMORY,
	CAUSE_NOT_APPLIED,
	CAUSE_SET_ASIDE,
};

static const char * const causes[] = {
	[POKETRACE_MISS_UNKNOWN]	= "No such function",
	[POKETRACE_MISS_UNTRACEABLE]	= "Function exists but cannot be traced",
	[POKETRACE_MISS_ALIAS]		= "Function is traced under another name",
	[POKETRACE_MISS_INDEX]		= "Index out of range",
	[CAUSE_UNKNOWN_COMMAND]		= "Unknown command",
	[CAUSE_CLONED]			= "The compiler renamed this function",
	[CAUSE_COMMAND_REFUSED]		= "Command failed",
	[CAUSE_TOO_LONG]		= "Word too long",
	[CAUSE_NOT_IN_MODULE]		= "No such function in that module",
	[CAUSE_NOT_IN_SET]		= "Function is not in the set",
	[CAUSE_TOO_MANY_WAITING]	= "Too many patterns wait for modules",
	[CAUSE_NO_MEMORY]		= "Out of memory",
	[CAUSE_NOT_APPLIED]		= "The new filter could not be applied; the old one stays",
	[CAUSE_SET_ASIDE]		= "Another patcher holds them all; the old filter stays",
};

static void log_error(struct poketrace_editor *editor, const char *word, u8 cause, u16 column)
{
	tracing_log_err(editor->tr, editor->name, word, (const char **)causes, cause, column);
}

static int reject(struct poketrace_editor *editor, int err, u8 cause, const char *part)
{
	log_error(editor, editor->scanner.word, err == -ENOMEM ? CAUSE_NO_MEMORY : cause,
		  part ? part - editor->word : 0);
	return err;
}

/* If @function exists only as clones, logs their names after the word, and returns true. */
static bool suggest_clones(struct poketrace_editor *editor, const char *function,
			   const char *module)
{
	char *clones __free(kfree) = poketrace_list_clones(function, module);
	char *line __free(kfree) = NULL;

	if (clones)
		line = kasprintf(GFP_KERNEL, "%s (try: %s)", editor->scanner.word, clones);
	if (line)
		log_error(editor, line, CAUSE_CLONED, 0);
	return line;
}

static int edit(struct poketrace_editor *editor, const char *function, const char *module)
{
	guard(mutex)(&ftrace_lock);
	editor->empty_meant_none = editor->draft.empty_means_none;
	return poketrace_draft_edit(&editor->draft, function, module, &editor->changed);
}

static int apply_function(struct poketrace_editor *editor, const char *function)
{
	int err = edit(editor, function, NULL);

	if (err == -EINVAL && suggest_clones(editor, function, NULL))
		return err;
	if (err)
		return reject(editor, err, poketrace_explain_miss(function), NULL);
	if (editor->is_graph && *function == '!' && !editor->changed.nr)
		return reject(editor, -EINVAL, CAUSE_NOT_IN_SET, NULL);
	strscpy(editor->last, function);
	return 0;
}

/*
 * "name [module]" is one operation, but the name was applied before its module was seen. So undo
 * what the name did, and apply it again to that module only.
 */
static int narrow_last(struct poketrace_editor *editor, const char *module)
{
	int err = 0;

	/* Putting sites back needs no memory: the draft never shrinks its array. */
	if (*editor->last == '!')
		err = poketrace_draft_add(&editor->draft, &editor->changed);
	else
		poketrace_draft_remove(&editor->draft, &editor->changed);
	editor->draft.empty_means_none = editor->empty_meant_none;

	err = err ?: edit(editor, editor->last, module);
	if (err) {
		snprintf(editor->scanner.word, sizeof(editor->scanner.word), "%.*s [%.*s]",
			 KSYM_NAME_LEN, editor->last, (int)MODULE_NAME_LEN, module);
		return reject(editor, err, CAUSE_NOT_IN_MODULE, NULL);
	}
	return 0;
}

static int apply_mod(struct poketrace_editor *editor, const struct poketrace_word *word)
{
	int err = edit(editor, word->function, word->params);

	if (err == -EINVAL && word->params)
		err = poketrace_match_later(&editor->draft, word->function, word->params);
	if (!err || (err == -EINVAL && suggest_clones(editor, word->function, word->params)))
		return err;
	return reject(editor, err, err == -ENOSPC ? CAUSE_TOO_MANY_WAITING : CAUSE_NOT_IN_MODULE,
		      NULL);
}

static int apply_command(struct poketrace_editor *editor, const struct poketrace_word *word)
{
	bool known = false;
	int err = -EINVAL;

	if (!editor->is_graph && !strcmp(word->command, POKETRACE_MOD_COMMAND))
		return apply_mod(editor, word);
	if (!editor->is_graph)
		err = poketrace_run_command(editor->tr, word, !editor->is_notrace, &known);
	if (err >= 0)
		return 0;
	if (known && suggest_clones(editor, word->function, NULL))
		return err;
	return reject(editor, err, known ? CAUSE_COMMAND_REFUSED : CAUSE_UNKNOWN_COMMAND,
		      word->command);
}

static int apply_word(struct poketrace_editor *editor)
{
	struct poketrace_word word;
	int err;

	strscpy(editor->word, editor->scanner.word);
	word = poketrace_parse_word(editor->word, editor->scanner.follows && *editor->last);
	if (word.module) {
		err = narrow_last(editor, word.module);
		*editor->last = '\0';
		return err;
	}
	*editor->last = '\0';
	return word.command ? apply_command(editor, &word) : apply_function(editor, word.function);
}

/*
 * Takes the bytes up to the end of the first word, and leaves the caller to write the rest again.
 * That way a failed write() always belongs to the word at which it stopped.
 */
ssize_t poketrace_editor_write(struct poketrace_editor *editor, const char __user *buf,
			       size_t count)
{
	guard(mutex)(&editor->lock);
	for (size_t done = 1; done <= count; done++) {
		char byte;

		if (get_user(byte, buf++))
			return -EFAULT;
		switch (poketrace_scan(&editor->scanner, byte)) {
		case POKETRACE_SCAN_WORD:
			return apply_word(editor) ?: (ssize_t)done;
		case POKETRACE_SCAN_TOO_LONG:
			*editor->last = '\0';
			return reject(editor, -EINVAL, CAUSE_TOO_LONG, NULL);
		case POKETRACE_SCAN_MORE:
			if (!(done % SZ_4K))
				cond_resched();
		}
	}
	return count;
}

static int publish(void *data)
{
	struct poketrace_editor *editor = data;
	int err = poketrace_draft_publish(&editor->draft, editor->ops, editor->is_notrace);

	if (IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER) && editor->is_graph)
		poketrace_graph_sets_changed();
	return err;
}

/*
 * Applies the draft when the file is closed. close() cannot fail, so errors go only to error_log.
 */
void poketrace_editor_publish(struct poketrace_editor *editor)
{
	int err;

	if (poketrace_scan(&editor->scanner, '\n') == POKETRACE_SCAN_WORD)
		apply_word(editor);

	err = poketrace_edit_filters(editor->ops, publish, editor);
	if (editor->is_graph)
		poketrace_throttle_frees();
	if (err)
		log_error(editor, "close", err == -EIO ? CAUSE_SET_ASIDE : CAUSE_NOT_APPLIED, 0);
}
