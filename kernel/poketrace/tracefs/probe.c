// SPDX-License-Identifier: GPL-2.0
/* Function probes: what a function command leaves attached to its sites. */
#include <linux/slab.h>

#include "../match.h"
#include "../ops.h"
#include "../selection.h"
#include "mapper.h"
#include "probe.h"

/* All sites of one kind of probe in one trace array. */
struct probe {
	struct list_head link;
	struct ftrace_ops ops;
	struct trace_array *tr;
	struct ftrace_probe_ops *kind;
	void *data;
	/* The sites whose data is ready. They are attached before, and detached after. */
	struct ftrace_hash __rcu *armed;
};

DEFINE_MUTEX(poketrace_probe_lock);

static struct poketrace_filter *armed_sites(const struct probe *probe)
{
	return poketrace_filter_of(rcu_dereference_raw(probe->armed));
}

static void call_probe(unsigned long ip, unsigned long parent_ip,
		       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct probe *probe = container_of(ops, struct probe, ops);

	/* Pairs with the wait in remove_sites(). */
	guard(preempt_notrace)();
	if (poketrace_filter_has(armed_sites(probe), ip))
		probe->kind->func(ip, parent_ip, probe->tr, probe->kind, probe->data);
}

static struct probe *find_probe(struct trace_array *tr, struct ftrace_probe_ops *kind)
{
	struct probe *probe;

	lockdep_assert_held(&poketrace_probe_lock);
	list_for_each_entry(probe, &tr->func_probes, link) {
		if (probe->kind == kind)
			return probe;
	}
	return NULL;
}

static void arm(struct probe *probe, struct poketrace_filter *sites)
{
	guard(mutex)(&ftrace_lock);
	poketrace_filter_install(&probe->armed, sites);
}

static void free_site(struct probe *probe, unsigned long ip)
{
	if (probe->kind->free)
		probe->kind->free(probe->kind, probe->tr, ip, probe->data);
}

/* Needs no memory. Address zero frees the probe's own data. */
static void destroy_probe(struct probe *probe)
{
	unsigned long ip;

	unregister_ftrace_function(&probe->ops);
	ftrace_free_filter(&probe->ops);
	poketrace_for_each_ip(ip, armed_sites(probe))
		free_site(probe, ip);
	arm(probe, NULL);
	if (probe->data)
		free_site(probe, 0);
	list_del(&probe->link);
	kfree(probe);
}

/* Moves the ops, and leaves in @changed the sites that came or went. */
static int edit_sites(struct probe *probe, const char *glob, bool remove,
		      struct poketrace_ips *changed)
{
	struct poketrace_draft draft;
	int err;

	guard(mutex)(&ftrace_lock);
	err = poketrace_draft_copy(&draft, armed_sites(probe)) ?:
	      poketrace_match(glob, NULL, changed);
	if (!err && remove)
		poketrace_draft_remove(&draft, changed);
	else if (!err)
		err = poketrace_draft_add(&draft, changed) ?: poketrace_mapper_reserve(changed->nr);
	if (!err && !changed->nr)
		err = -EINVAL;
	if (!err) {
		/* With no site left, the ops must not be on every function. */
		draft.bereft = true;
		err = poketrace_draft_publish(&draft, &probe->ops, false);
	}
	if (!err && !poketrace_client_of(&probe->ops))
		err = poketrace_attach(&probe->ops, 0);
	poketrace_draft_free(&draft);
	return err;
}

static struct poketrace_filter *attached_sites(const struct probe *probe)
{
	return poketrace_selection_of(probe->ops.func_hash).filter;
}

/*
 * An owner frees @init_data when registration fails, and also when the last site
 * that has it is freed. So nothing may fail after the first ->init() succeeds:
 * the sites are attached, and their mapper entries reserved, before that.
 */
static int add_sites(struct probe *probe, const char *glob, void *init_data)
{
	struct poketrace_ips added = {};
	int err = edit_sites(probe, glob, false, &added);
	int count = added.nr;

	for (unsigned int i = 0; err >= 0 && probe->kind->init && i < added.nr; i++)
		err = probe->kind->init(probe->kind, probe->tr, added.ips[i], init_data,
					&probe->data);
	poketrace_mapper_reserve(0);
	poketrace_ips_free(&added);

	if (err >= 0) {
		arm(probe, attached_sites(probe));
		return count;
	}
	if (armed_sites(probe)) {
		const struct poketrace_selection before = { .filter = armed_sites(probe) };

		guard(mutex)(&ftrace_lock);
		poketrace_select(&probe->ops, before);
	}
	return err;
}

/* Returns the number of new sites. */
int register_ftrace_function_probe(char *glob, struct trace_array *tr,
				   struct ftrace_probe_ops *ops, void *data)
{
	struct probe *probe;
	int count;

	if (!tr || *glob == '!')
		return -EINVAL;

	guard(mutex)(&poketrace_probe_lock);
	probe = find_probe(tr, ops);
	if (!probe) {
		probe = kzalloc(sizeof(*probe), GFP_KERNEL);
		if (!probe)
			return -ENOMEM;
		probe->ops.func = call_probe;
		/* The stacktrace command skips the frame of this guard. */
		probe->ops.flags = FTRACE_OPS_FL_RECURSION;
		probe->tr = tr;
		probe->kind = ops;
		poketrace_ops_init(&probe->ops);
		list_add(&probe->link, &tr->func_probes);
	}

	count = add_sites(probe, glob, data);
	if (!armed_sites(probe))
		destroy_probe(probe);
	return count;
}

static int remove_sites(struct probe *probe, const char *glob)
{
	struct poketrace_ips removed = {};
	int err = edit_sites(probe, glob, true, &removed);

	if (!err && !attached_sites(probe)->hash.count) {
		destroy_probe(probe);
	} else if (!err) {
		arm(probe, attached_sites(probe));
		/* Pairs with call_probe(), which may run where RCU does not watch. */
		synchronize_rcu_tasks_rude();
		for (unsigned int i = 0; i < removed.nr; i++)
			free_site(probe, removed.ips[i]);
	}
	poketrace_ips_free(&removed);
	return err;
}

int unregister_ftrace_function_probe_func(char *glob, struct trace_array *tr,
					  struct ftrace_probe_ops *ops)
{
	struct probe *probe;

	guard(mutex)(&poketrace_probe_lock);
	probe = find_probe(tr, ops);
	if (!probe)
		return -ENODEV;
	if (glob && *glob && strcmp(glob, "*"))
		return remove_sites(probe, glob);
	destroy_probe(probe);
	return 0;
}

void clear_ftrace_function_probes(struct trace_array *tr)
{
	struct probe *probe, *next;

	guard(mutex)(&poketrace_probe_lock);
	list_for_each_entry_safe(probe, next, &tr->func_probes, link)
		destroy_probe(probe);
}

unsigned long poketrace_probe_lines(struct trace_array *tr)
{
	unsigned long lines = 0;
	struct probe *probe;

	list_for_each_entry(probe, &tr->func_probes, link)
		lines += armed_sites(probe)->nr;
	return lines;
}

void poketrace_show_probe(struct seq_file *m, struct trace_array *tr, unsigned long line)
{
	struct probe *probe;

	list_for_each_entry(probe, &tr->func_probes, link) {
		const struct poketrace_filter *sites = armed_sites(probe);
		unsigned int pos = line;
		unsigned long ip;

		if (line >= sites->nr) {
			line -= sites->nr;
			continue;
		}
		ip = poketrace_filter_next(sites, &pos);
		/* This line's site went away with its module. */
		if (!ip || pos != line + 1)
			return;
		if (probe->kind->print)
			probe->kind->print(m, ip, probe->kind, probe->data);
		else
			seq_printf(m, "%ps:%ps\n", (void *)ip, probe->kind->func);
		return;
	}
}
