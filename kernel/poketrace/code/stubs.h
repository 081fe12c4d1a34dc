/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_STUBS_H
#define _POKETRACE_STUBS_H

#include <linux/poketrace_flight.h>

#include "../sites/site.h"

#define POKETRACE_STUBS_SYMBOL	"ftrace_stubs"

#if defined(CONFIG_POKETRACE_FLIGHT) && defined(CONFIG_X86)
/* The entry for which vmlinux's sites go through their stubs, or an address that no site calls. */
extern unsigned long poketrace_stubs_entry;

void poketrace_stubs_serve(unsigned long entry);
unsigned long poketrace_stub_of(struct poketrace_text *text, struct poketrace_site *site);
unsigned long poketrace_nth_stub_page(unsigned int *index);

/* Returns the address to patch into @site, so that it reaches @target. */
static __always_inline unsigned long
poketrace_through_stub(struct poketrace_text *text, struct poketrace_site *site,
		       unsigned long target)
{
	return unlikely(target == poketrace_stubs_entry) ? poketrace_stub_of(text, site) : target;
}
#else
static inline void poketrace_stubs_serve(unsigned long entry) { }
static inline unsigned long poketrace_nth_stub_page(unsigned int *index) { return 0; }

static __always_inline unsigned long
poketrace_through_stub(struct poketrace_text *text, struct poketrace_site *site,
		       unsigned long target)
{
	return target;
}
#endif

#endif /* _POKETRACE_STUBS_H */
