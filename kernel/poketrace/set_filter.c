// SPDX-License-Identifier: GPL-2.0
/* The kernel API for filters. Each call is one transaction. */
#include "match.h"
#include "selection.h"
#include "site.h"

struct edit {
	bool is_notrace;
	bool reset;
	const char *pattern;
	const unsigned long *addrs;
	unsigned int nr_addrs;
	bool remove;
};

static int edit_addresses(struct poketrace_draft *draft, const struct edit *edit,
			  struct poketrace_ips *change)
{
	for (unsigned int i = 0; i < edit->nr_addrs; i++) {
		unsigned long ip = ftrace_location(edit->addrs[i]);
		int err = ip ? poketrace_ips_append(change, ip) : -EINVAL;

		if (err)
			return err;
	}
	poketrace_ips_sort(change);
	if (!edit->remove)
		return poketrace_draft_add(draft, change);
	poketrace_draft_remove(draft, change);
	return change->nr == edit->nr_addrs ? 0 : -ENOENT;
}

static int apply(struct ftrace_ops *ops, const struct edit *edit)
{
	struct poketrace_ips change = {};
	struct poketrace_draft draft;
	int err;

	if (ftrace_is_dead())
		return -ENODEV;

	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(ops);
	err = edit->reset ? poketrace_draft_copy(&draft, NULL) :
			    poketrace_draft_from(&draft, ops, edit->is_notrace);
	if (!err && edit->pattern)
		err = poketrace_draft_edit(&draft, edit->pattern, NULL, &change);
	if (!err && edit->addrs)
		err = edit_addresses(&draft, edit, &change);
	if (!err)
		err = poketrace_draft_publish(&draft, ops, edit->is_notrace);
	poketrace_ips_free(&change);
	poketrace_draft_free(&draft);
	return err;
}

int ftrace_set_filter_ips(struct ftrace_ops *ops, unsigned long *ips, unsigned int cnt,
			  int remove, int reset)
{
	struct edit edit = { .addrs = ips, .nr_addrs = cnt, .remove = remove, .reset = reset };

	return apply(ops, &edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter_ips);

int ftrace_set_filter_ip(struct ftrace_ops *ops, unsigned long ip, int remove, int reset)
{
	return ftrace_set_filter_ips(ops, &ip, 1, remove, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter_ip);

int ftrace_set_filter(struct ftrace_ops *ops, unsigned char *buf, int len, int reset)
{
	struct edit edit = { .pattern = buf, .reset = reset };

	return apply(ops, &edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter);

int ftrace_set_notrace(struct ftrace_ops *ops, unsigned char *buf, int len, int reset)
{
	struct edit edit = { .is_notrace = true, .pattern = buf, .reset = reset };

	return apply(ops, &edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_notrace);

void ftrace_set_global_filter(unsigned char *buf, int len, int reset)
{
	ftrace_set_filter(&global_ops, buf, len, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_global_filter);

void ftrace_set_global_notrace(unsigned char *buf, int len, int reset)
{
	ftrace_set_notrace(&global_ops, buf, len, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_global_notrace);

/* Only for an ops that has not been used yet. */
void ftrace_ops_set_global_filter(struct ftrace_ops *ops)
{
	if (!(ops->flags & FTRACE_OPS_FL_INITIALIZED)) {
		poketrace_ops_init(ops);
		ops->func_hash = global_ops.func_hash;
	}
}
EXPORT_SYMBOL_GPL(ftrace_ops_set_global_filter);

/*
 * Filters that @ops only borrows are their owner's to free. A registered ops keeps
 * its own: without them it would be on every function.
 */
void ftrace_free_filter(struct ftrace_ops *ops)
{
	const struct poketrace_selection empty = {};

	guard(mutex)(&ftrace_lock);
	poketrace_ops_init(ops);
	if (ops->func_hash == &ops->local_hash && !(ops->flags & FTRACE_OPS_FL_ENABLED))
		poketrace_select(ops, empty);
}
EXPORT_SYMBOL_GPL(ftrace_free_filter);

/* @enable is zero for the notrace set. */
void __init ftrace_set_early_filter(struct ftrace_ops *ops, char *buf, int enable)
{
	struct edit edit = { .is_notrace = !enable };

	while ((edit.pattern = strsep(&buf, ","))) {
		if (*edit.pattern && apply(ops, &edit))
			pr_warn("poketrace: boot filter '%s' matches no traceable function\n",
				edit.pattern);
	}
}
