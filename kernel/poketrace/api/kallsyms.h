/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_KALLSYMS_H
#define _POKETRACE_KALLSYMS_H

#include "../sites/site.h"

#ifdef CONFIG_MODULES
void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing);
void poketrace_drop_init_names(struct module *mod);
#else
static inline void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing) { }
#endif

#endif /* _POKETRACE_KALLSYMS_H */
