/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PATCH_H
#define _POKETRACE_PATCH_H

#include <linux/types.h>

void poketrace_sync_before_next_patch(void);
void poketrace_write_early(void *addr, const void *bytes, size_t len);
unsigned long poketrace_near_caller(unsigned long ip);

#endif /* _POKETRACE_PATCH_H */
