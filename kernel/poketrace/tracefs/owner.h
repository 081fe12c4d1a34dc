/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACEFS_OWNER_H
#define _POKETRACE_TRACEFS_OWNER_H

#include "../plan/client.h"

struct seq_file;

/* Prints " key=value", with white space and backslashes in the value as octal escapes. */
void poketrace_show_field(struct seq_file *m, const char *key, const char *value);

/*
 * Call poketrace_lock_owners() before taking ftrace_lock, and poketrace_unlock_owners() after
 * dropping it. poketrace_show_owner() needs both locks.
 */
void poketrace_lock_owners(void);
void poketrace_unlock_owners(void);
void poketrace_show_owner(struct seq_file *m, struct ftrace_ops *ops, unsigned long callback,
			  const struct poketrace_origin *origin);

#endif /* _POKETRACE_TRACEFS_OWNER_H */
