// SPDX-License-Identifier: GPL-2.0
/* Function probes: what a function command leaves attached to its sites. */
#include <linux/slab.h>

#include "../api/ops.h"
#include "../filter/match.h"
#include "../sync/grace.h"
#include "../update/selection.h"
#include "mapper.h"
#include "probe.h"

/* All sites of one kind of probe in one trace array. */
struct probe {
	struct list_head link;
	struct ftrace_ops ops;
	struct trace_array *tr;
	struct ftrace_probe_ops *kind;
	void *data;
	struct ftrace_func_mapper mapper;
};

DEFINE_MUTEX(poketrace_probe_lock);

static struct poketrace_probe_table *table_of(struct probe *probe)
{
	return poketrace_table_of(&probe->mapper);
}

/*
 * The stacktrace command skips a fixed number of frames, and one more without ORC. So
 * call_command() must have a frame of its own exactly then.
 */
#ifdef CONFIG_UNWINDER_ORC
#define command_frame __always_inline
#else
#define command_frame noinline
#endif

static command_frame void call_command(struct probe *probe, unsigned long ip,
				       unsigned long parent_ip)
{
	struct poketrace_probe_site *site = poketrace_table_find(table_of(probe), ip);

	/*
	 * Pairs with the release in arm(), or the command could miss the data its ->init() stored.
	 */
	if (site && smp_load_acquire(&site->armed))
		probe->kind->func(ip, parent_ip, probe->tr, probe->kind, probe->data);
	prevent_tail_call_optimization();
}

/*
 * The recursion guard also turns preemption off. A command expects exactly one level of that, and
 * disarm() relies on it to wait for the commands that are running.
 */
static void call_probe(unsigned long ip, unsigned long parent_ip,
		       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	int context = trace_test_and_set_recursion(ip, parent_ip, TRACE_LIST_START);

	if (context < 0)
		return;
	call_command(container_of(ops, struct probe, ops), ip, parent_ip);
	trace_clear_recursion(context);
}

struct trace_array *poketrace_probe_instance(struct ftrace_ops *ops)
{
	return ops->saved_func == call_probe ? container_of(ops, struct probe, ops)->tr : NULL;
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

static void free_data(struct probe *probe, unsigned long ip)
{
	if (probe->kind->free)
		probe->kind->free(probe->kind, probe->tr, ip, probe->data);
}

/*
 * This needs no memory. A command's ->free() takes address zero to mean the data of the probe as a
 * whole.
 */
static void destroy_probe(struct probe *probe)
{
	struct poketrace_probe_table *table = table_of(probe);

	unregister_ftrace_function(&probe->ops);
	ftrace_free_filter(&probe->ops);
	for (unsigned int i = 0; table && i < table->nr; i++) {
		if (table->sites[i]->armed)
			free_data(probe, table->sites[i]->ip);
	}
	if (probe->data)
		free_data(probe, 0);
	poketrace_table_free(table, NULL);
	list_del(&probe->link);
	kfree(probe);
}

/*
 * Stops the command on each of @ips where it is armed, and has it free its data for those. Only
 * those sites are left in @ips.
 */
static void disarm(struct probe *probe, struct poketrace_ips *ips)
{
	unsigned int nr = 0;

	for (unsigned int i = 0; i < ips->nr; i++) {
		struct poketrace_probe_site *site;

		site = poketrace_table_find(table_of(probe), ips->ips[i]);
		if (site->armed)
			ips->ips[nr++] = site->ip;
		WRITE_ONCE(site->armed, false);
	}
	ips->nr = nr;
	/*
	 * call_probe() may have seen a site armed, and still be in the command, even where RCU is
	 * not watching. Without this wait, the data would be freed under it.
	 */
	if (nr)
		poketrace_make_all_cpus_schedule();
	for (unsigned int i = 0; i < nr; i++)
		free_data(probe, ips->ips[i]);
}

/*
 * Calls the command's ->init() for each of @ips, and lets it run there. If one fails, that site and
 * those after it go without the command. Returns how many were armed or, if none, the error.
 */
static int arm(struct probe *probe, const struct poketrace_ips *ips, void *init_data)
{
	unsigned int done;
	int err = 0;

	poketrace_offered_mapper = &probe->mapper;
	for (done = 0; done < ips->nr; done++) {
		unsigned long ip = ips->ips[done];

		if (probe->kind->init)
			err = probe->kind->init(probe->kind, probe->tr, ip, init_data,
						&probe->data);
		if (err < 0)
			break;
		/* Pairs with call_command(), which must see the data that ->init() stored. */
		smp_store_release(&poketrace_table_find(table_of(probe), ip)->armed, true);
	}
	poketrace_offered_mapper = NULL;
	return (int)done ?: err;
}

/* Attaches the probe's ops to @sites or, with @remove, detaches it from them. */
static int move_ops(struct probe *probe, const struct poketrace_ips *sites, bool remove)
{
	struct poketrace_ips change = {};
	struct poketrace_draft draft;
	int err;

	err = poketrace_draft_from(&draft, &probe->ops, false) ?:
	      poketrace_ips_copy(&change, sites);
	if (!err && remove)
		poketrace_draft_remove(&draft, &change);
	else if (!err)
		err = poketrace_draft_add(&draft, &change);
	/* With no site left, the ops must not be on every function. */
	draft.empty_means_none = true;
	err = err ?: poketrace_draft_publish(&draft, &probe->ops, false);
	if (!err && !poketrace_client_of(&probe->ops))
		err = poketrace_attach(&probe->ops, 0);
	poketrace_draft_free(&draft);
	poketrace_ips_free(&change);
	return err;
}

/*
 * Fills @picked with the sites of @glob that are in the probe's table or, if @present is false,
 * those that its ops is not attached to. Returns -EINVAL if there are none.
 */
static int pick_sites(struct probe *probe, const char *glob, bool present,
		      struct poketrace_ips *picked)
{
	const struct poketrace_filter *attached = poketrace_filter_in(&probe->ops, false);
	unsigned int kept = 0;
	int err = poketrace_match(glob, NULL, picked);

	for (unsigned int i = 0; !err && i < picked->nr; i++) {
		unsigned long ip = picked->ips[i];

		if (present ? !!poketrace_table_find(table_of(probe), ip) :
			      !poketrace_filter_has(attached, ip))
			picked->ips[kept++] = ip;
	}
	picked->nr = kept;
	return err ?: kept ? 0 : -EINVAL;
}

static int attach_sites(struct probe *probe, const char *glob, struct poketrace_ips *added,
			struct poketrace_ips *copy)
{
	struct poketrace_probe_table *old = table_of(probe), *table;
	int err;

	guard(mutex)(&ftrace_lock);
	err = pick_sites(probe, glob, false, added) ?: poketrace_ips_copy(copy, added);
	if (err)
		return err;
	table = poketrace_table_with(old, added);
	err = table ? move_ops(probe, added, false) : -ENOMEM;
	if (err) {
		poketrace_table_free(table, old);
		return err;
	}
	rcu_assign_pointer(probe->mapper.table, table);
	poketrace_table_free_later(old);
	return 0;
}

/*
 * A command frees @init_data if registration fails, and also when the last site that has it is
 * freed. To fail after an ->init() would so free it twice, which is why all that can fail comes
 * before the first ->init().
 */
static int add_sites(struct probe *probe, const char *glob, void *init_data)
{
	struct poketrace_ips added = {}, stale = {};
	int result = attach_sites(probe, glob, &added, &stale);

	if (!result) {
		/* An unloaded module may have left the command armed at one of these addresses. */
		disarm(probe, &stale);
		result = arm(probe, &added, init_data);
	}
	poketrace_ips_free(&added);
	poketrace_ips_free(&stale);
	poketrace_throttle_frees();
	return result;
}

static struct probe *create_probe(struct trace_array *tr, struct ftrace_probe_ops *kind)
{
	struct probe *probe = kzalloc_obj(*probe);

	if (!probe)
		return NULL;
	probe->ops.func = call_probe;
	probe->tr = tr;
	probe->kind = kind;
	poketrace_ops_init(&probe->ops);
	list_add(&probe->link, &tr->func_probes);
	return probe;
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
	if (probe)
		return add_sites(probe, glob, data);

	probe = create_probe(tr, ops);
	if (!probe)
		return -ENOMEM;
	count = add_sites(probe, glob, data);
	if (count < 0)
		destroy_probe(probe);
	return count;
}

/* Returns the table without the sites, or an error pointer. */
static struct poketrace_probe_table *detach_sites(struct probe *probe, const char *glob,
						  struct poketrace_ips *removed)
{
	struct poketrace_probe_table *table;
	int err;

	guard(mutex)(&ftrace_lock);
	err = pick_sites(probe, glob, true, removed);
	if (err)
		return ERR_PTR(err);
	table = poketrace_table_without(table_of(probe), removed);
	err = table ? move_ops(probe, removed, true) : -ENOMEM;
	if (err)
		kvfree(table);
	return err ? ERR_PTR(err) : table;
}

static int remove_sites(struct probe *probe, const char *glob)
{
	struct poketrace_probe_table *old = table_of(probe), *table;
	struct poketrace_ips removed = {};

	table = detach_sites(probe, glob, &removed);
	if (!IS_ERR(table) && !table->nr) {
		kvfree(table);
		destroy_probe(probe);
	} else if (!IS_ERR(table)) {
		disarm(probe, &removed);
		rcu_assign_pointer(probe->mapper.table, table);
		/*
		 * call_probe() may still be searching the old table. Even a search for another site
		 * reads the removed ones, so wait before they are freed.
		 */
		poketrace_make_all_cpus_schedule();
		poketrace_table_free(old, table);
	}
	poketrace_ips_free(&removed);
	return PTR_ERR_OR_ZERO(table);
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
		lines += table_of(probe)->nr;
	return lines;
}

/*
 * A site whose module was unloaded is still shown, as an address, because its command may still
 * hold a reference on an event.
 */
void poketrace_show_probe(struct seq_file *m, struct trace_array *tr, unsigned long line)
{
	struct probe *probe;

	list_for_each_entry(probe, &tr->func_probes, link) {
		const struct poketrace_probe_site *site;

		if (line >= table_of(probe)->nr) {
			line -= table_of(probe)->nr;
			continue;
		}
		site = table_of(probe)->sites[line];
		if (site->armed && probe->kind->print)
			probe->kind->print(m, site->ip, probe->kind, probe->data);
		else if (site->armed)
			seq_printf(m, "%ps:%ps\n", (void *)site->ip, probe->kind->func);
		return;
	}
}
