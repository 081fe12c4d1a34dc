/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SELECTION_H
#define _POKETRACE_SELECTION_H

#include "../filter/draft.h"
#include "negotiate.h"

int poketrace_edit_filters(struct ftrace_ops *ops, poketrace_change_t edit, void *data);

/* The rest need ftrace_lock. */
void poketrace_ops_init(struct ftrace_ops *ops);
int poketrace_check_selection(const struct ftrace_ops *ops, struct poketrace_selection selection);
int poketrace_select(struct ftrace_ops *ops, struct poketrace_selection selection);
void poketrace_expect_readers(struct ftrace_ops *subop, struct ftrace_ops *manager);
struct poketrace_filter *poketrace_filter_in(const struct ftrace_ops *ops, bool is_notrace);
int poketrace_publish(struct poketrace_filter *filter, struct ftrace_ops *ops, bool is_notrace,
		      const struct poketrace_ips *changed);
int poketrace_draft_from(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace);
int poketrace_draft_publish(struct poketrace_draft *draft, struct ftrace_ops *ops, bool is_notrace);

#endif /* _POKETRACE_SELECTION_H */
