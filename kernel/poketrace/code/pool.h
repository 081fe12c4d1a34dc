/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_POOL_H
#define _POKETRACE_POOL_H

#include <linux/types.h>

struct delayed_work;

/*
 * The pool of executable memory for trampolines. A page is read-only from before its first use. All
 * of these need ftrace_lock.
 */
void poketrace_pool_start(void);
unsigned long poketrace_alloc_traps(size_t bytes);
unsigned long poketrace_pool_first_page(void);
bool poketrace_pool_has_room(unsigned int size);
unsigned long poketrace_pool_alloc(unsigned int size);
void poketrace_pool_free(unsigned long addr, unsigned int size);
unsigned long poketrace_pool_bytes(void);
void poketrace_queue_when_room(struct delayed_work *work);
void poketrace_room_appeared(void);

#endif /* _POKETRACE_POOL_H */
