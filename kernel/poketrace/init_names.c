// SPDX-License-Identifier: GPL-2.0
/* Names of a module's init functions, which a trace outlives. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "init_names.h"
#include "symbol.h"

struct init_name {
	struct list_head link;
	struct poketrace_grave grave;
	struct module *mod;
	unsigned long start;
	unsigned long size;
	char name[];
};

static LIST_HEAD(init_names);

/* Without memory for a name, the trace shows an address. */
static void keep_name(struct poketrace_text *text, struct poketrace_site *site)
{
	const char *name = poketrace_site_name(text, site, NULL);
	size_t name_size = strlen(name) + 1;
	struct init_name *kept = kzalloc(struct_size(kept, name, name_size), GFP_KERNEL);

	if (!kept)
		return;
	kept->mod = text->mod;
	kept->start = poketrace_site_function(text, site);
	kallsyms_lookup_size_offset(kept->start, &kept->size, NULL);
	memcpy(kept->name, name, name_size);
	list_add_tail_rcu(&kept->link, &init_names);
}

/* While anything traces, any function can be in a trace as a caller. */
void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing)
{
	struct poketrace_site *site;

	lockdep_assert_held(&ftrace_lock);
	poketrace_for_each_site(site, text) {
		if (is_tracing || site->state & POKETRACE_SITE_TOUCHED)
			keep_name(text, site);
	}
}

static void release_name(struct poketrace_grave *grave)
{
	kfree(container_of(grave, struct init_name, grave));
}

/* The loader waits for RCU before it frees @mod, which readers follow. */
void poketrace_drop_init_names(struct module *mod)
{
	struct init_name *kept, *next;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry_safe(kept, next, &init_names, link) {
		if (kept->mod == mod) {
			list_del_rcu(&kept->link);
			poketrace_bury(&kept->grave, release_name,
				       sizeof(*kept) + strlen(kept->name));
		}
	}
}

/* If there are too few, takes their number off *@index. */
bool poketrace_nth_init_name(unsigned int *index, struct poketrace_symbol *symbol)
{
	struct init_name *kept;

	list_for_each_entry_lockless(kept, &init_names, link) {
		if (!*index) {
			*symbol = (struct poketrace_symbol) {
				kept->start, kept->name, kept->mod->name, 'T'
			};
			return true;
		}
		--*index;
	}
	return false;
}

const char *poketrace_init_name_at(unsigned long addr, unsigned long *start,
				   unsigned long *size, struct module **mod)
{
	struct init_name *kept;

	list_for_each_entry_lockless(kept, &init_names, link) {
		if (addr - kept->start < kept->size) {
			*start = kept->start;
			*size = kept->size;
			*mod = kept->mod;
			return kept->name;
		}
	}
	return NULL;
}
