// SPDX-License-Identifier: GPL-2.0
/* The kernel API for filters. Each call is one transaction. */
#include <linux/slab.h>
#include <linux/poketrace_flight.h>

#include "../filter/addrs.h"
#include "../filter/match.h"
#include "../sites/site.h"
#include "../update/selection.h"
#include "filters.h"
#include "trace.h"

struct edit {
	struct ftrace_ops *ops;
	bool is_notrace;
	bool reset;
	bool remove;
	const char *pattern;
	const char *module;
	const unsigned long *addrs;
	unsigned int nr_addrs;
};

static int find_sites(const struct edit *edit, struct poketrace_ips *found)
{
	int err;

	if (!edit->pattern)
		return edit->addrs ? poketrace_match_addrs(edit->addrs, edit->nr_addrs, found) : 0;
	err = poketrace_match(edit->pattern, NULL, found);
	return err ?: found->nr ? 0 : -EINVAL;
}

/* Keeps in @change the sites that make a difference to @filter. */
static void keep_differences(struct poketrace_ips *change, const struct poketrace_filter *filter,
			     bool remove)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < change->nr; i++) {
		if (poketrace_filter_has(filter, change->ips[i]) == remove)
			change->ips[kept++] = change->ips[i];
	}
	change->nr = kept;
}

static int change_sites(const struct edit *edit, struct poketrace_ips *change)
{
	struct poketrace_filter *old = edit->reset ? NULL :
				       poketrace_filter_in(edit->ops, edit->is_notrace);

	keep_differences(change, old, edit->remove);
	if (edit->addrs && edit->remove && change->nr != edit->nr_addrs)
		return -ENOENT;
	if (!change->nr && !edit->reset)
		return 0;
	return poketrace_publish(poketrace_filter_edit(old, change->ips, change->nr, edit->remove),
				 edit->ops, edit->is_notrace, edit->reset ? NULL : change);
}

/*
 * Edits the filter for a ":mod:" pattern. This goes through a draft, because the pattern may have
 * to wait for its module, and poketrace_filter_edit() cannot add a waiting one.
 */
static int edit_module(const struct edit *edit, struct poketrace_ips *change)
{
	struct poketrace_draft draft;
	int err;

	err = poketrace_draft_copy(&draft, edit->reset ? NULL :
					   poketrace_filter_in(edit->ops, edit->is_notrace));
	err = err ?: poketrace_draft_edit(&draft, edit->pattern, edit->module, change);
	if (err == -EINVAL)
		err = poketrace_match_later(&draft, edit->pattern, edit->module);
	err = err ?: poketrace_draft_publish(&draft, edit->ops, edit->is_notrace);
	poketrace_draft_free(&draft);
	return err;
}

static int make_edit(void *data)
{
	struct poketrace_ips change = {};
	const struct edit *edit = data;
	int err;

	poketrace_ops_init(edit->ops);
	if (edit->module)
		err = edit_module(edit, &change);
	else
		err = find_sites(edit, &change) ?: change_sites(edit, &change);
	poketrace_ips_free(&change);
	return err;
}

static int apply(struct ftrace_ops *ops, struct edit edit)
{
	char *function __free(kfree) = NULL;
	const char *command = edit.pattern ? strchr(edit.pattern, ':') : NULL;

	if (ftrace_is_dead())
		return -ENODEV;

	edit.ops = ops;
	if (command) {
		/*
		 * Only ":mod:" is allowed, and not for the graph tracer's sets, because nothing
		 * would hand it the new sets when the module is loaded.
		 */
		if (!str_has_prefix(command, ":mod:") ||
		    (IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER) && ops == &poketrace_graph_sets))
			return -EINVAL;
		function = kmemdup_nul(edit.pattern, command - edit.pattern, GFP_KERNEL);
		if (!function)
			return -ENOMEM;
		edit.pattern = function;
		edit.module = command + strlen(":mod:");
	} else if (edit.pattern && *edit.pattern == '!') {
		edit.pattern++;
		edit.remove = true;
	}
	return poketrace_edit_filters(ops, make_edit, &edit);
}

/**
 * ftrace_set_filter_ips - add functions to the filter of an ops, or remove them, by address
 * @ops: the ops, registered or not
 * @ips: addresses of functions, or of their sites
 * @cnt: how many there are
 * @remove: if not zero, remove the functions
 * @reset: if not zero, start from an empty filter
 *
 * All of the addresses take effect, or none. An empty filter means every function,
 * so removing the last address from a registered ops puts it on all of them. An
 * IPMODIFY or direct ops gets -EINVAL instead, and a filter is not empty while a
 * pattern in it waits for a module.
 *
 * Context: May sleep. A callback may still be running for a function that was removed.
 * Return: 0; -EINVAL for an address that cannot be traced; -ENOENT for removing
 * one that is not in the filter; or an error of register_ftrace_function().
 */
int ftrace_set_filter_ips(struct ftrace_ops *ops, unsigned long *ips, unsigned int cnt,
			  int remove, int reset)
{
	struct edit edit = { .addrs = ips, .nr_addrs = cnt, .remove = remove, .reset = reset };

	return apply(ops, edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter_ips);

/**
 * ftrace_set_filter_ip - add one function to the filter of an ops, or remove it
 * @ops: the ops, registered or not
 * @ip: the address of the function, or of its site
 * @remove: if not zero, remove the function
 * @reset: if not zero, start from an empty filter
 *
 * Return: as for ftrace_set_filter_ips().
 */
int ftrace_set_filter_ip(struct ftrace_ops *ops, unsigned long ip, int remove, int reset)
{
	return ftrace_set_filter_ips(ops, &ip, 1, remove, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter_ip);

/**
 * ftrace_set_filter - add functions to the filter of an ops, by name
 * @ops: the ops, registered or not
 * @buf: one name, glob or index, as a string, or NULL for none. With a leading '!',
 *       the functions are removed.
 * @len: not used
 * @reset: if not zero, start from an empty filter
 *
 * "glob:mod:module" means functions of that module. If it is not loaded, the pattern waits
 * for it, and the caller must then call ftrace_free_filter() before it frees @ops.
 *
 * Context: May sleep. A callback may still be running for a function that was removed.
 * Return: 0; -EINVAL if @buf matches nothing, or has another command; -ENOSPC if too many
 * patterns wait; or an error of register_ftrace_function().
 */
int ftrace_set_filter(struct ftrace_ops *ops, unsigned char *buf, int len, int reset)
{
	struct edit edit = { .pattern = buf, .reset = reset };

	return apply(ops, edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_filter);

/**
 * ftrace_set_notrace - exclude functions from an ops, by name
 * @ops: the ops, registered or not
 * @buf: as for ftrace_set_filter()
 * @len: not used
 * @reset: if not zero, start from an empty set
 *
 * A function in the notrace set is not traced, even if it is in the filter.
 *
 * Return: as for ftrace_set_filter().
 */
int ftrace_set_notrace(struct ftrace_ops *ops, unsigned char *buf, int len, int reset)
{
	struct edit edit = { .is_notrace = true, .pattern = buf, .reset = reset };

	return apply(ops, edit);
}
EXPORT_SYMBOL_GPL(ftrace_set_notrace);

/**
 * ftrace_set_global_filter - add functions to the top-level set_ftrace_filter
 * @buf: as for ftrace_set_filter()
 * @len: not used
 * @reset: if not zero, start from an empty filter
 *
 * On an error nothing changes, and the caller is not told.
 */
void ftrace_set_global_filter(unsigned char *buf, int len, int reset)
{
	ftrace_set_filter(&global_ops, buf, len, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_global_filter);

/**
 * ftrace_set_global_notrace - add functions to the top-level set_ftrace_notrace
 * @buf: as for ftrace_set_filter()
 * @len: not used
 * @reset: if not zero, start from an empty set
 *
 * On an error nothing changes, and the caller is not told.
 */
void ftrace_set_global_notrace(unsigned char *buf, int len, int reset)
{
	ftrace_set_notrace(&global_ops, buf, len, reset);
}
EXPORT_SYMBOL_GPL(ftrace_set_global_notrace);

/**
 * ftrace_ops_set_global_filter - have an ops share the top-level filter and notrace set
 * @ops: an ops that has never been registered or given a filter. Any other is left alone.
 */
void ftrace_ops_set_global_filter(struct ftrace_ops *ops)
{
	if (!(ops->flags & FTRACE_OPS_FL_INITIALIZED)) {
		poketrace_ops_init(ops);
		ops->func_hash = global_ops.func_hash;
	}
}
EXPORT_SYMBOL_GPL(ftrace_ops_set_global_filter);

/**
 * ftrace_free_filter - free the filter and the notrace set of an ops
 * @ops: an ops that is not registered
 *
 * A registered ops keeps both, since without them it would be on every function.
 * The top-level sets, which an ops may share, are not freed either.
 *
 * Context: May sleep.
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

/* Adds the comma-separated patterns in @buf to the filter, or the notrace set if @enable is 0. */
void __init ftrace_set_early_filter(struct ftrace_ops *ops, char *buf, int enable)
{
	struct edit edit = { .is_notrace = !enable };

	while ((edit.pattern = strsep(&buf, ","))) {
		if (*edit.pattern && apply(ops, edit))
			pr_warn("poketrace: boot filter '%s' matches no traceable function\n",
				edit.pattern);
	}
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/* The graph tracer consults these two sets at run time. They patch nothing. */
struct ftrace_ops poketrace_graph_sets;
struct ftrace_hash __rcu *ftrace_graph_hash;
struct ftrace_hash __rcu *ftrace_graph_notrace_hash;

void poketrace_graph_sets_changed(void)
{
	struct poketrace_selection sets = poketrace_selection_of(&poketrace_graph_sets.local_hash);

	poketrace_filter_install(&ftrace_graph_hash, sets.filter, true);
	poketrace_filter_install(&ftrace_graph_notrace_hash, sets.excluded, true);
	poketrace_flight_settings_changed();
}
#endif
