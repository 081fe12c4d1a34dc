/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DRAFT_H
#define _POKETRACE_DRAFT_H

#include "filter.h"

/* The most bytes of patterns that one filter keeps for modules not yet loaded. */
#define POKETRACE_MAX_DEFERRED	SZ_64K

/* A sorted, growing array of sites. Zeroed, it is empty. */
struct poketrace_ips {
	unsigned long *ips;
	unsigned int nr;
	unsigned int room;
};

int poketrace_compare_ips(const void *a, const void *b);
int poketrace_ips_append(struct poketrace_ips *set, unsigned long ip);
int poketrace_ips_copy(struct poketrace_ips *set, const struct poketrace_ips *from);
void poketrace_ips_sort(struct poketrace_ips *set);
void poketrace_ips_free(struct poketrace_ips *set);

/* A filter that is being edited. Zeroed, it is empty. */
struct poketrace_draft {
	struct poketrace_ips sites;
	/* As in struct poketrace_filter. */
	char *deferred;
	/* Its sites went away with a module: empty does not mean everything. */
	bool bereft;
	unsigned long generation;
};

int poketrace_draft_copy(struct poketrace_draft *draft, const struct poketrace_filter *filter);
void poketrace_draft_refresh(struct poketrace_draft *draft);
int poketrace_draft_add(struct poketrace_draft *draft, struct poketrace_ips *change);
void poketrace_draft_remove(struct poketrace_draft *draft, struct poketrace_ips *change);
struct poketrace_filter *poketrace_draft_seal(struct poketrace_draft *draft, bool empty_is_all);
void poketrace_draft_free(struct poketrace_draft *draft);

#endif /* _POKETRACE_DRAFT_H */
