/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DIRECT_H
#define _POKETRACE_DIRECT_H

#include "../plan/chain.h"

/* direct.c and direct_hash.c share these. All need poketrace_direct_lock and ftrace_lock. */
int poketrace_attach_direct(struct ftrace_ops *ops, ftrace_func_t func);
struct poketrace_client *poketrace_detach_direct(struct ftrace_ops *ops);
int poketrace_check_retarget(struct poketrace_text *text, struct poketrace_site *site);

/*
 * Finishes removing the target of the site at @ip, if the site was set aside at the time and has
 * been restored since. It takes both locks itself.
 */
void poketrace_finish_removal(struct ftrace_ops *ops, unsigned long ip);

#endif /* _POKETRACE_DIRECT_H */
