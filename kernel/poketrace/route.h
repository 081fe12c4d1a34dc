/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ROUTE_H
#define _POKETRACE_ROUTE_H

#include "chain.h"

/* Cleared by kernel.ftrace_enabled=0: sites keep their chains, but call nothing. */
extern bool poketrace_switched_on;

unsigned long poketrace_site_target(struct poketrace_text *text, struct poketrace_site *site);
bool poketrace_site_check(struct poketrace_text *text, struct poketrace_site *site);
bool poketrace_route(struct poketrace_text *text, struct poketrace_site *site,
		     struct poketrace_chain *chain);
void poketrace_route_to_dispatcher(struct poketrace_text *text, struct poketrace_site *site);
void poketrace_route_flush(void);
void poketrace_site_abandon(struct poketrace_site *site);

#endif /* _POKETRACE_ROUTE_H */
