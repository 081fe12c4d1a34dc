// SPDX-License-Identifier: GPL-2.0
/* poketrace_ops: a line for each registered ops. All of it is worked out as it is read. */
#include <linux/kallsyms.h>

#include "../api/subops.h"
#include "../code/trampoline.h"
#include "../plan/target.h"
#include "files.h"
#include "owner.h"

static const struct trace_print_flags flag_names[] = {
	{ FTRACE_OPS_FL_DYNAMIC, "DYNAMIC" },
	{ FTRACE_OPS_FL_SAVE_REGS, "SAVE_REGS" },
	{ FTRACE_OPS_FL_RECURSION, "RECURSION" },
	{ FTRACE_OPS_FL_IPMODIFY, "IPMODIFY" },
	{ FTRACE_OPS_FL_PID, "PID" },
	{ FTRACE_OPS_FL_RCU, "RCU" },
	{ FTRACE_OPS_FL_PERMANENT, "PERMANENT" },
	{ FTRACE_OPS_FL_DIRECT, "DIRECT" },
	{ FTRACE_OPS_FL_SUBOP, "SUBOP" },
};

static void show_flags(struct seq_file *m, unsigned long flags)
{
	bool any = false;

	seq_puts(m, " flags=");
	for (int i = 0; i < ARRAY_SIZE(flag_names); i++) {
		if (flags & flag_names[i].mask) {
			seq_printf(m, "%s%s", any ? "," : "", flag_names[i].name);
			any = true;
		}
	}
	if (!any)
		seq_putc(m, '-');
}

/* This avoids %ps, which would reveal the callback's address if it found no name. */
static void show_head(struct seq_file *m, u64 id, const struct ftrace_ops *ops,
		      unsigned long callback)
{
	char name[KSYM_NAME_LEN];

	seq_printf(m, "id=%llu ops=%016lx", id,
		   kallsyms_show_value(m->file->f_cred) ? (unsigned long)ops : 0);
	poketrace_show_field(m, "callback",
			     kallsyms_lookup(callback, NULL, NULL, NULL, name) ?: "-");
	show_flags(m, ops->flags);
}

/*
 * Returns the address to show as the callback. For a direct ops that is its target, or zero if it
 * has a target for each site.
 */
static unsigned long callback_of(const struct poketrace_client *client)
{
	if (!(client->flags & FTRACE_OPS_FL_DIRECT))
		return (unsigned long)client->callee.ops->saved_func;
	return ftrace_jmp_get(poketrace_wanted_target(client, 0));
}

static void show_client(struct seq_file *m, const struct poketrace_client *client)
{
	unsigned long calls;

	show_head(m, client->rank.serial, client->callee.ops, callback_of(client));
	seq_printf(m, " sites=%u", client->listed_sites);
	if (poketrace_count_calls(client, &calls))
		seq_printf(m, " calls=%lu", calls);
	poketrace_show_owner(m, client->callee.ops, callback_of(client), &client->origin);
	seq_putc(m, '\n');
}

static unsigned int count_subop_sites(const struct poketrace_subop *subop)
{
	struct poketrace_text *text;
	struct poketrace_site *site;
	unsigned int nr = 0;

	poketrace_for_each_text(text) {
		poketrace_for_each_site(site, text) {
			if (poketrace_site_route(site))
				nr += ftrace_ops_test(subop->ops, poketrace_site_ip(text, site),
						      NULL);
		}
		cond_resched();
	}
	return nr;
}

static void show_subop(struct seq_file *m, const struct poketrace_subop *subop)
{
	unsigned long callback = 0;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	callback = (unsigned long)container_of(subop->ops, struct fgraph_ops, ops)->saved_func;
#endif
	show_head(m, subop->serial, subop->ops, callback);
	seq_printf(m, " sites=%u", count_subop_sites(subop));
	poketrace_show_owner(m, subop->ops, callback, &subop->origin);
	seq_printf(m, " manager=%llu\n", subop->manager->rank.serial);
}

/*
 * Counts the sites of all clients in one pass. There can be as many clients as sites, so a pass for
 * each would be quadratic.
 */
static void count_client_sites(void)
{
	struct poketrace_client *client;
	struct poketrace_text *text;
	struct poketrace_site *site;

	list_for_each_entry(client, &poketrace_clients, link)
		client->listed_sites = 0;
	poketrace_for_each_text(text) {
		poketrace_for_each_site(site, text) {
			const struct poketrace_chain *chain = poketrace_site_chain(site);

			for (unsigned int i = 0; chain && i < chain->nr; i++)
				chain->members[i]->listed_sites++;
			cond_resched();
		}
	}
}

static void show_all(struct seq_file *m)
{
	const struct poketrace_client *client;
	const struct poketrace_subop *subop;

	guard(mutex)(&ftrace_lock);
	count_client_sites();
	list_for_each_entry_reverse(client, &poketrace_clients, link) {
		/* Stop early, since seq_read() will start again with a larger buffer. */
		if (seq_has_overflowed(m))
			return;
		show_client(m, client);
		cond_resched();
	}
	list_for_each_entry(subop, &poketrace_subops, link)
		show_subop(m, subop);
}

int poketrace_show_ops(struct seq_file *m, void *v)
{
	poketrace_lock_owners();
	show_all(m);
	poketrace_unlock_owners();
	return 0;
}
