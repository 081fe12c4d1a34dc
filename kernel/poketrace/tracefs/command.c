// SPDX-License-Identifier: GPL-2.0
/* The registry of function commands, such as traceoff and stacktrace. */
#include "command.h"

/* This is held while a command runs. Commands take event_mutex, so that nests inside it. */
static DEFINE_MUTEX(commands_lock);
static LIST_HEAD(commands);

static struct ftrace_func_command *find_command(const char *name)
{
	struct ftrace_func_command *command;

	lockdep_assert_held(&commands_lock);
	list_for_each_entry(command, &commands, list) {
		if (!strcmp(command->name, name))
			return command;
	}
	return NULL;
}

int __init register_ftrace_command(struct ftrace_func_command *cmd)
{
	guard(mutex)(&commands_lock);
	if (find_command(cmd->name) || !strcmp(cmd->name, POKETRACE_MOD_COMMAND))
		return -EBUSY;
	list_add(&cmd->list, &commands);
	return 0;
}

int __init unregister_ftrace_command(struct ftrace_func_command *cmd)
{
	guard(mutex)(&commands_lock);
	cmd = find_command(cmd->name);
	if (!cmd)
		return -ENODEV;
	list_del_init(&cmd->list);
	return 0;
}

/*
 * Runs the command that @word names, and sets *@known if there is one. The command gets NULL for
 * its hash argument, which no command uses, since filters are private to the engine.
 */
int poketrace_run_command(struct trace_array *tr, const struct poketrace_word *word,
			  bool is_filter, bool *known)
{
	struct ftrace_func_command *command;

	guard(mutex)(&commands_lock);
	command = find_command(word->command);
	*known = command;
	if (!command)
		return -EINVAL;
	return command->func(tr, NULL, word->function, word->command, word->params, is_filter);
}
