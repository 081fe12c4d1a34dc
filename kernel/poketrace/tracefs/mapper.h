/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the next @nr additions to any mapper succeed; zero frees what is left. */
#ifndef _POKETRACE_TRACEFS_MAPPER_H
#define _POKETRACE_TRACEFS_MAPPER_H

int poketrace_mapper_reserve(unsigned int nr);

#endif /* _POKETRACE_TRACEFS_MAPPER_H */
