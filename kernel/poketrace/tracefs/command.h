/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_COMMAND_H
#define _POKETRACE_TRACEFS_COMMAND_H

#include "trace.h"
#include "words.h"

/* The editor handles the "mod" command itself, so that is not in the registry. */
#define POKETRACE_MOD_COMMAND	"mod"

int poketrace_run_command(struct trace_array *tr, const struct poketrace_word *word,
			  bool is_filter, bool *known);

#endif /* _POKETRACE_TRACEFS_COMMAND_H */
