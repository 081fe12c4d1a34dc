/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TOOL_TRACEFS_H
#define _POKETRACE_TOOL_TRACEFS_H

/* Returns its folder, or exits. Unlike libtracefs, this never mounts it. */
const char *find_tracefs(void);

#endif /* _POKETRACE_TOOL_TRACEFS_H */
