/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_NEGOTIATE_H
#define _POKETRACE_NEGOTIATE_H

#include "filter.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
/* Keeps direct ops registered, and unchanged, while ftrace_lock is dropped. */
extern struct mutex poketrace_direct_lock;

/* Around registering, and after unregistering. Only an IPMODIFY ops does any work. */
int poketrace_negotiate_begin(struct ftrace_ops *ops);
void poketrace_negotiate_end(struct ftrace_ops *ops, int err);
void poketrace_negotiate_release(struct ftrace_ops *ops);

int poketrace_negotiate_direct(struct ftrace_ops *ops, const struct poketrace_filter *sites,
			       const struct poketrace_filter *agreed);
#else
static inline int poketrace_negotiate_begin(struct ftrace_ops *ops) { return 0; }
static inline void poketrace_negotiate_end(struct ftrace_ops *ops, int err) { }
static inline void poketrace_negotiate_release(struct ftrace_ops *ops) { }

static inline int poketrace_negotiate_direct(struct ftrace_ops *ops,
					     const struct poketrace_filter *sites,
					     const struct poketrace_filter *agreed)
{
	return 0;
}
#endif

#endif /* _POKETRACE_NEGOTIATE_H */
