/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_INIT_NAMES_H
#define _POKETRACE_INIT_NAMES_H

#include "site.h"

/* One line of /proc/kallsyms. */
struct poketrace_symbol {
	unsigned long addr;
	const char *name;
	const char *module;
	char type;
};

#ifdef CONFIG_MODULES
void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing);
void poketrace_drop_init_names(struct module *mod);

/* Both need preemption off. */
bool poketrace_nth_init_name(unsigned int *index, struct poketrace_symbol *symbol);
const char *poketrace_init_name_at(unsigned long addr, unsigned long *start,
				   unsigned long *size, struct module **mod);
#else
static inline void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing) { }

static inline bool poketrace_nth_init_name(unsigned int *index, struct poketrace_symbol *symbol)
{
	return false;
}
#endif

#endif /* _POKETRACE_INIT_NAMES_H */
