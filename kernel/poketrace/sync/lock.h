/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_LOCK_H
#define _POKETRACE_LOCK_H

#include <linux/cleanup.h>
#include <linux/ftrace.h>
#include <linux/mutex.h>

/*
 * ftrace_lock, which fgraph.c shares, covers sites, filters, clients, chains and trampolines. It
 * nests inside poketrace_direct_lock, and outside poketrace_journal_lock and text_mutex. Readers
 * without it have preemption off; see deferred_free.h and peek.h.
 */
#include "ftrace_internal.h"

/*
 * Set by an early initcall, when workqueues run and the CPU's mitigations are chosen.
 * Until then the engine queues no work and generates no code.
 */
extern bool poketrace_started;

#endif /* _POKETRACE_LOCK_H */
