/* SPDX-License-Identifier: GPL-2.0 */
/* Who is behind the callbacks that kprobes, fprobes and BPF programs share. */
#ifndef _POKETRACE_TOOL_USERS_H
#define _POKETRACE_TOOL_USERS_H

#include <glib.h>
#include <stdint.h>

/* Which kind of ops serves a user. */
enum service { SERVICE_NONE, SERVICE_KPROBE, SERVICE_FPROBE, SERVICE_DIRECT };

#define NOT_COUNTED UINT64_MAX

/* @type is such as "kretprobe" or "fexit". @program is the id of a BPF program, or zero. */
struct user {
	enum service service;
	const char *type;
	char *name;
	uint32_t program;
	uint64_t calls;
};

/* These fill a table from a function's name to a GArray of struct user. */
void find_probe_events(GHashTable *users, const char *tracefs);
void find_bpf_users(GHashTable *users);

void add_user(GHashTable *users, const char *function, const struct user *user);

/* NULL if the file cannot be read, which is then in @error. */
char **read_lines(const char *folder, const char *name, GError **error);
/* Whether the kprobe at that offset is one that a site serves. */
gboolean is_on_site(const char *function, uint64_t offset);

#endif /* _POKETRACE_TOOL_USERS_H */
