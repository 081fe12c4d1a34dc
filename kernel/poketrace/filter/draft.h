/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_DRAFT_H
#define _POKETRACE_DRAFT_H

#include "filter.h"

/* A sorted array of the addresses of sites, which grows as needed. A zeroed one is empty. */
struct poketrace_ips {
	unsigned long *ips;
	unsigned int nr;
	unsigned int room;
};

int poketrace_compare_ips(const void *a, const void *b);
void poketrace_sort_ips(unsigned long *ips, unsigned int nr);
int poketrace_ips_append(struct poketrace_ips *set, unsigned long ip);
int poketrace_ips_copy(struct poketrace_ips *set, const struct poketrace_ips *from);
void poketrace_ips_tidy(struct poketrace_ips *set);
void poketrace_ips_free(struct poketrace_ips *set);

/* A filter that is being edited. It starts as a copy of a filter, or empty. */
struct poketrace_draft {
	struct poketrace_ips sites;
	struct poketrace_waiting waiting;
	/*
	 * If the draft has no site, it selects no function, although an empty filter usually
	 * selects all. This is set when, for example, its last sites went away with a module.
	 */
	bool empty_means_none;
	/* The value of poketrace_texts_generation when the sites were last known to exist. */
	unsigned long generation;
};

int poketrace_draft_copy(struct poketrace_draft *draft, const struct poketrace_filter *filter);
void poketrace_draft_refresh(struct poketrace_draft *draft);
int poketrace_draft_add(struct poketrace_draft *draft, struct poketrace_ips *change);
void poketrace_draft_remove(struct poketrace_draft *draft, struct poketrace_ips *change);
struct poketrace_filter *poketrace_draft_seal(struct poketrace_draft *draft, bool empty_is_all);
void poketrace_draft_free(struct poketrace_draft *draft);

#endif /* _POKETRACE_DRAFT_H */
