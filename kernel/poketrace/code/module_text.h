/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_MODULE_TEXT_H
#define _POKETRACE_MODULE_TEXT_H

struct module;

/*
 * These tell perf that a module is about to be patched for the first time, that its init text is
 * going away, and that all of its remaining text is. Each may sleep for seconds, so the caller must
 * not hold ftrace_lock.
 */
#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_MODULES)
void poketrace_record_module_start(struct module *mod);
void poketrace_record_init_end(struct module *mod);
void poketrace_record_module_end(struct module *mod);
#else
static inline void poketrace_record_module_start(struct module *mod) { }
static inline void poketrace_record_init_end(struct module *mod) { }
static inline void poketrace_record_module_end(struct module *mod) { }
#endif

#endif /* _POKETRACE_MODULE_TEXT_H */
