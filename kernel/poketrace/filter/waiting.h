/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_WAITING_H
#define _POKETRACE_WAITING_H

#include <linux/list.h>

struct seq_file;

/* "function:mod:module", for a module that is not loaded. */
struct poketrace_pattern {
	struct list_head link;
	const char *module;
	char function[];
};

/* The patterns of one filter, in the order in which they were written. */
struct poketrace_waiting {
	struct list_head patterns;
	/* Their length when printed, which is limited. */
	size_t text_bytes;
};

static inline void poketrace_waiting_init(struct poketrace_waiting *waiting)
{
	INIT_LIST_HEAD(&waiting->patterns);
	waiting->text_bytes = 0;
}

static inline bool poketrace_is_waiting(const struct poketrace_waiting *waiting)
{
	return !list_empty(&waiting->patterns);
}

int poketrace_waiting_add(struct poketrace_waiting *waiting, const char *function,
			  const char *module);
void poketrace_waiting_delete(struct poketrace_waiting *waiting,
			      struct poketrace_pattern *pattern);
int poketrace_waiting_withdraw(struct poketrace_waiting *waiting, const char *function,
			       const char *module);
int poketrace_waiting_copy(struct poketrace_waiting *waiting,
			   const struct poketrace_waiting *from);
void poketrace_waiting_free(struct poketrace_waiting *waiting);
bool poketrace_waits_for(const struct poketrace_waiting *waiting, const char *module);
void poketrace_waiting_show(struct seq_file *m, const struct poketrace_waiting *waiting);

#endif /* _POKETRACE_WAITING_H */
