// SPDX-License-Identifier: GPL-2.0
/* What kallsyms and the stack walkers ask about generated code and freed functions. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "../code/pool.h"
#include "../code/stubs.h"
#include "../code/trampoline.h"
#include "../sites/names.h"
#include "gone_texts.h"
#include "kallsyms.h"

/* perf looks for this name in /proc/kallsyms. */
#define TRAMPOLINE_MODULE	"__builtin__ftrace"

/* One line of /proc/kallsyms. */
struct symbol {
	unsigned long addr;
	const char *name;
	const char *module;
	char type;
};

#ifdef CONFIG_MODULES
/* A trace outlives a module's init functions, so their names are kept. */
struct init_name {
	struct list_head link;
	struct poketrace_deferred_free deferred_free;
	struct module *mod;
	unsigned long start;
	unsigned long size;
	char name[];
};

static LIST_HEAD(init_names);
static unsigned int nr_init_names;

/* If there is no memory for the name, a trace just shows the function's address. */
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
	WRITE_ONCE(nr_init_names, nr_init_names + 1);
}

/*
 * Keeps the names of the init functions in @text that may appear in a trace. If anything is being
 * traced, that is all of them, because an untraced function can appear as a caller.
 */
void poketrace_keep_init_names(struct poketrace_text *text, bool is_tracing)
{
	struct poketrace_site *site;

	lockdep_assert_held(&ftrace_lock);
	poketrace_for_each_site(site, text) {
		if (is_tracing || site->state & POKETRACE_SITE_TOUCHED)
			keep_name(text, site);
	}
}

static void release_name(struct poketrace_deferred_free *deferred)
{
	kfree(container_of(deferred, struct init_name, deferred_free));
}

/*
 * Readers of the list dereference ->mod. That is safe until they are done, because the loader waits
 * for RCU before it frees @mod.
 */
void poketrace_drop_init_names(struct module *mod)
{
	struct init_name *kept, *next;

	lockdep_assert_held(&ftrace_lock);
	list_for_each_entry_safe(kept, next, &init_names, link) {
		if (kept->mod == mod) {
			list_del_rcu(&kept->link);
			WRITE_ONCE(nr_init_names, nr_init_names - 1);
			poketrace_defer_free(&kept->deferred_free, release_name,
					     sizeof(*kept) + strlen(kept->name));
		}
	}
}

/*
 * Fills in @symbol with the kept name at *@index. If there are too few names, it subtracts their
 * number from *@index, which then counts trampolines, and returns false.
 */
static bool nth_init_name(unsigned int *index, struct symbol *symbol)
{
	unsigned int nr = READ_ONCE(nr_init_names);
	struct init_name *kept;

	if (*index >= nr) {
		*index -= nr;
		return false;
	}
	list_for_each_entry_lockless(kept, &init_names, link) {
		if (!*index) {
			*symbol = (struct symbol) { kept->start, kept->name, kept->mod->name, 'T' };
			return true;
		}
		--*index;
	}
	return false;
}

static struct init_name *init_name_at(unsigned long addr)
{
	struct init_name *kept;

	list_for_each_entry_lockless(kept, &init_names, link) {
		if (addr - kept->start < kept->size)
			return kept;
	}
	return NULL;
}
#else
static bool nth_init_name(unsigned int *index, struct symbol *symbol)
{
	return false;
}
#endif

bool is_ftrace_trampoline(unsigned long addr)
{
	guard(preempt_notrace)();
	return poketrace_image_at(addr) || poketrace_is_stub(addr);
}

static bool nth_stub_page(unsigned int *index, struct symbol *symbol)
{
	*symbol = (struct symbol) {
		poketrace_nth_stub_page(index), POKETRACE_STUBS_SYMBOL, TRAMPOLINE_MODULE, 't'
	};
	return symbol->addr;
}

/* An alias is listed as data. If it were code, perf would try to copy the memory there. */
static bool nth_gone_symbol(unsigned int *index, struct symbol *symbol)
{
	struct poketrace_gone_symbol gone;

	if (!poketrace_nth_gone_symbol(index, &gone))
		return false;
	*symbol = (struct symbol) { gone.addr, gone.name, gone.module, 'r' };
	return true;
}

static bool nth_trampoline(unsigned int index, struct symbol *symbol)
{
	const struct poketrace_trampoline *trampoline = xa_load(&poketrace_trampolines, index);

	if (trampoline)
		*symbol = (struct symbol) {
			trampoline->image.start, POKETRACE_SYMBOL, TRAMPOLINE_MODULE, 't'
		};
	return trampoline;
}

/*
 * When root runs perf report, perf drops the names that were recorded, and asks /proc/kallsyms. So
 * once a recording knows of a trampoline, a line names what has gone from the pool's first page.
 * No other code ever gets that page. If there is such a line, this subtracts it from *@index.
 */
static bool nth_freed_trampoline(unsigned int *index, struct symbol *symbol)
{
	unsigned long page = poketrace_pool_first_page();
	struct poketrace_trampoline *there;
	struct poketrace_image *image;

	if (!page || !READ_ONCE(poketrace_trampoline_was_recorded))
		return false;
	image = poketrace_image_at(page);
	there = container_of(image, struct poketrace_trampoline, image);
	/* The line of a trampoline that is in use there does as well. */
	if (image && xa_load(&poketrace_trampolines, there->index) == there)
		return false;
	*symbol = (struct symbol) { page, "freed_" POKETRACE_SYMBOL, TRAMPOLINE_MODULE, 't' };
	return !(*index)--;
}

int ftrace_mod_get_kallsym(unsigned int symnum, unsigned long *value, char *type,
			   char *name, char *module_name, int *exported)
{
	struct symbol symbol;

	guard(preempt)();
	if (!nth_init_name(&symnum, &symbol) && !nth_gone_symbol(&symnum, &symbol) &&
	    !nth_stub_page(&symnum, &symbol) && !nth_freed_trampoline(&symnum, &symbol) &&
	    !nth_trampoline(symnum, &symbol))
		return -ERANGE;

	*value = symbol.addr;
	*type = symbol.type;
	*exported = symbol.type == 'T';
	strscpy(name, symbol.name, KSYM_NAME_LEN);
	strscpy(module_name, symbol.module, MODULE_NAME_LEN);
	return 0;
}

#ifdef CONFIG_MODULES
int ftrace_mod_address_lookup(unsigned long addr, unsigned long *size, unsigned long *off,
			      char **modname, const unsigned char **modbuildid, char *sym)
{
	const char *name = POKETRACE_SYMBOL;
	struct poketrace_image *image;
	unsigned long start, length;
	char *module = TRAMPOLINE_MODULE;
	struct poketrace_gone_symbol gone;
	struct module *mod = NULL;

	guard(preempt_notrace)();
	image = poketrace_image_at(addr);
	if (image) {
		start = image->start;
		length = image->size;
	} else if (poketrace_is_stub(addr)) {
		name = POKETRACE_STUBS_SYMBOL;
		start = addr & PAGE_MASK;
		length = PAGE_SIZE;
	} else if (poketrace_gone_symbol_at(addr, &gone)) {
		name = gone.name;
		start = gone.addr;
		length = gone.size;
		module = gone.module;
	} else {
		const struct init_name *kept = init_name_at(addr);

		if (!kept)
			return 0;
		name = kept->name;
		start = kept->start;
		length = kept->size;
		mod = kept->mod;
	}

	if (size)
		*size = length;
	if (off)
		*off = addr - start;
	if (modname)
		*modname = mod ? mod->name : module;
	if (modbuildid)
		*modbuildid = mod ? module_buildid(mod) : NULL;
	return strscpy(sym, name, KSYM_NAME_LEN);
}
#endif
