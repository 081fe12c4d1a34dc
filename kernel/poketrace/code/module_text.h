/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_MODULE_TEXT_H
#define _POKETRACE_MODULE_TEXT_H

struct module;

/*
 * The init text goes, or all that is left. Nothing runs or patches it any more.
 * Both may sleep for seconds, and so not under ftrace_lock.
 */
#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_MODULES)
void poketrace_record_init_end(struct module *mod);
void poketrace_record_module_end(struct module *mod);
#else
static inline void poketrace_record_init_end(struct module *mod) { }
static inline void poketrace_record_module_end(struct module *mod) { }
#endif

#endif /* _POKETRACE_MODULE_TEXT_H */
