/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GRACE_H
#define _POKETRACE_GRACE_H

#include <linux/poketrace.h>

/*
 * Waits until every section with preemption off that had begun has ended, even where RCU is not
 * watching. poketrace_wait_for_readers() gives the same guarantee. It is slower, but where it can,
 * it does not disturb the other CPUs.
 */
void poketrace_make_all_cpus_schedule(void);

/* Call this under ftrace_lock before the first site is traced, and again once none is. */
void poketrace_tracing_starts_or_ends(void);

#endif /* _POKETRACE_GRACE_H */
