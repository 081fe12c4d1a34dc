/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DEFERRED_H
#define _POKETRACE_DEFERRED_H

#include "draft.h"

int poketrace_defer(struct poketrace_draft *draft, const char *function, const char *module);
int poketrace_resolve_deferred(struct poketrace_draft *draft);
bool poketrace_waits_for(const struct poketrace_filter *filter, const char *module);

#endif /* _POKETRACE_DEFERRED_H */
