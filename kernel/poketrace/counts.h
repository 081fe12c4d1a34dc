/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_COUNTS_H
#define _POKETRACE_COUNTS_H

#include <linux/poketrace_arch.h>

/* The dispatcher is always busy, so it counts in two epochs, as SRCU does. */
DECLARE_PER_CPU(struct poketrace_counts[2], poketrace_dispatcher_counts);
extern unsigned int poketrace_dispatcher_epoch;

unsigned long poketrace_sum_entries(struct poketrace_counts __percpu *counts);
unsigned long poketrace_sum_exits(struct poketrace_counts __percpu *counts);

/* Adds up the entries or the exits of everything that a wait covers. */
typedef unsigned long (*poketrace_sum_t)(void *data, bool exits);

bool poketrace_counts_meet(poketrace_sum_t sum, void *data);
void poketrace_wait_until(bool (*idle)(void *data), void *data);

void poketrace_dispatcher_in_use(void);
void poketrace_wait_for_dispatcher(void);

#endif /* _POKETRACE_COUNTS_H */
