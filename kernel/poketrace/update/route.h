/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ROUTE_H
#define _POKETRACE_ROUTE_H

#include "../plan/chain.h"

/*
 * kernel.ftrace_enabled=0 clears this, on Linux 6.12 only. Sites then keep their chains, but call
 * nothing.
 */
extern bool poketrace_switched_on;

/* The sites that are set aside: how many, and bounds on their addresses while there are any. */
extern struct poketrace_aside {
	unsigned int nr;
	unsigned long lowest;
	unsigned long highest;
} poketrace_aside;

/*
 * A site is stuck if it was set aside while it called a direct target itself. The other patcher may
 * bring that call back at any time, and the engine cannot disable it as it can a call inside a
 * trampoline.
 */
static inline bool poketrace_site_is_stuck(const struct poketrace_site *site)
{
	return poketrace_site_is_aside(site) &&
	       poketrace_site_route(site) == POKETRACE_ROUTE_DIRECT;
}

unsigned long poketrace_site_target(struct poketrace_text *text, struct poketrace_site *site);
struct poketrace_poke poketrace_site_encoded(struct poketrace_text *text,
					     struct poketrace_site *site, unsigned long target);
bool poketrace_site_check(struct poketrace_text *text, struct poketrace_site *site);
bool poketrace_take_back_sites(void);
int poketrace_route(struct poketrace_text *text, struct poketrace_site *site,
		    struct poketrace_chain *chain);
bool poketrace_route_alike(struct poketrace_text *text, struct poketrace_site *first,
			   unsigned int nr, struct poketrace_chain *chain);
void poketrace_route_to_dispatcher(struct poketrace_text *text, struct poketrace_site *site);
void poketrace_route_flush(void);
void poketrace_route_finish(void);
void poketrace_site_abandon(struct poketrace_site *site);

#endif /* _POKETRACE_ROUTE_H */
