/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_COUNTS_H
#define _POKETRACE_COUNTS_H

#include <linux/poketrace_arch.h>

unsigned long poketrace_sum_entries(struct poketrace_counts __percpu *counts);
unsigned long poketrace_sum_exits(struct poketrace_counts __percpu *counts);

#endif /* _POKETRACE_COUNTS_H */
