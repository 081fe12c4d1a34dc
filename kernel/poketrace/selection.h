/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SELECTION_H
#define _POKETRACE_SELECTION_H

#include "draft.h"

/* All under ftrace_lock. */
void poketrace_ops_init(struct ftrace_ops *ops);
int poketrace_check_selection(const struct ftrace_ops *ops, struct poketrace_selection selection);
int poketrace_select(struct ftrace_ops *ops, struct poketrace_selection selection);
int poketrace_draft_from(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace);
int poketrace_draft_publish(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace);

#endif /* _POKETRACE_SELECTION_H */
