/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GRACE_H
#define _POKETRACE_GRACE_H

/*
 * Both wait until every section with preemption off that had begun has ended, even where RCU
 * is not watching. The first is quick. The second leaves other CPUs alone where it can.
 */
void poketrace_make_all_cpus_schedule(void);
void poketrace_wait_for_readers(void);

/* Under ftrace_lock: before the first site is traced, and again once none is. */
void poketrace_tracing_starts_or_ends(void);

#endif /* _POKETRACE_GRACE_H */
