/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_MATCH_H
#define _POKETRACE_MATCH_H

#include "draft.h"

/* Why a pattern matched no site. */
enum poketrace_miss {
	POKETRACE_MISS_UNKNOWN,
	POKETRACE_MISS_UNTRACEABLE,
	POKETRACE_MISS_ALIAS,
	POKETRACE_MISS_INDEX,
};

int poketrace_match(const char *function, const char *module, struct poketrace_ips *found);
int poketrace_draft_edit(struct poketrace_draft *draft, const char *function,
			 const char *module, struct poketrace_ips *changed);
int poketrace_match_later(struct poketrace_draft *draft, const char *function, const char *module);
int poketrace_match_waiting(struct poketrace_draft *draft);
enum poketrace_miss poketrace_explain_miss(const char *function);
char *poketrace_list_clones(const char *function, const char *module);

#endif /* _POKETRACE_MATCH_H */
