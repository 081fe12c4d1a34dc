/* SPDX-License-Identifier: GPL-2.0 */
/* The base image: the copies of kallsyms and kcore that perf record --kcore makes. */
#ifndef _POKETRACE_TOOL_BASE_H
#define _POKETRACE_TOOL_BASE_H

#include "kernel.h"

/* Each returns what went wrong, or NULL. @modules is a copy of /proc/modules, if there is one. */
char *load_kallsyms(struct kernel *kernel, const char *path, const char *modules);
/* Gives the regions that exist their bytes. */
char *load_kcore(struct kernel *kernel, const char *path);

#endif /* _POKETRACE_TOOL_BASE_H */
