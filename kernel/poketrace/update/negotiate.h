/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_NEGOTIATE_H
#define _POKETRACE_NEGOTIATE_H

#include "../filter/filter.h"
#include "../plan/chain.h"

/*
 * A change that poketrace_negotiated() makes. It runs under ftrace_lock, and must change nothing if
 * it fails, because it may then be run again.
 */
typedef int (*poketrace_change_t)(void *data);

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
/* This keeps each direct ops registered and unchanged while ftrace_lock is dropped to ask one. */
extern struct mutex poketrace_direct_lock;

int poketrace_negotiated(poketrace_change_t change, void *data);
void poketrace_release_peers(void);

/* These need ftrace_lock. */
int poketrace_check_sharing(struct poketrace_text *text, struct poketrace_site *site,
			    const struct poketrace_chain *to);
int poketrace_negotiate_target(struct poketrace_text *text, struct poketrace_site *site);
#else
static inline int poketrace_negotiated(poketrace_change_t change, void *data)
{
	guard(mutex)(&ftrace_lock);
	return change(data);
}

static inline void poketrace_release_peers(void) { }

static inline int poketrace_check_sharing(struct poketrace_text *text, struct poketrace_site *site,
					  const struct poketrace_chain *to)
{
	return 0;
}
#endif

#endif /* _POKETRACE_NEGOTIATE_H */
