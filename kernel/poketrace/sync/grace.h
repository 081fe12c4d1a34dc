/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GRACE_H
#define _POKETRACE_GRACE_H

#include <linux/poketrace.h>

/*
 * Waits until every section with preemption off that had begun has ended, even where RCU is not
 * watching. poketrace_wait_for_readers() takes longer over that, but where it can, it leaves
 * the other CPUs alone.
 */
void poketrace_make_all_cpus_schedule(void);

/* Under ftrace_lock: before the first site is traced, and again once none is. */
void poketrace_tracing_starts_or_ends(void);

#endif /* _POKETRACE_GRACE_H */
