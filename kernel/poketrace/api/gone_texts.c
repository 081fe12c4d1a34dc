// SPDX-License-Identifier: GPL-2.0
/*
 * A flight recorder's rings outlive modules, and the next module tends to get the same addresses.
 * So while a recorder runs, each text that goes ends an epoch, and leaves its symbols here under
 * aliases: addresses that nothing else can have. A ring says in which epoch a call was made. The
 * call's event gets the alias, and kallsyms names that for the kernel and for trace-cmd.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/module_symbol.h>
#include <linux/poketrace_flight.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "gone_texts.h"

#define MOST_TEXTS	1024
#define MOST_BYTES	SZ_8M

/* Neither architecture can map an address with these top bits. */
#define ALIAS_BASE	0x9000000000000000UL
#define ALIAS_EPOCH	GENMASK(59, 32)

struct gone_name {
	u32 offset;
	u32 name_at;
};

/* The names follow @symbols, which are sorted. @epoch is the last in which the text was there. */
struct gone_text {
	struct list_head link;
	struct rcu_head rcu;
	unsigned long start;
	unsigned int size;
	u32 epoch;
	size_t bytes;
	char module[MODULE_NAME_LEN];
	unsigned int nr_symbols;
	struct gone_name symbols[];
};

u32 poketrace_text_epoch __read_mostly;

/* The lock covers all of these. Readers use RCU. The list has the newest text first. */
static DEFINE_MUTEX(gone_lock);
static LIST_HEAD(gone_texts);
static unsigned int nr_texts, nr_keepers;
static size_t kept_bytes;
/* Texts that went before this epoch are not in the list. */
static u32 first_known_epoch;

static unsigned long alias_start(const struct gone_text *text)
{
	return ALIAS_BASE | FIELD_PREP(ALIAS_EPOCH, text->epoch & FIELD_MAX(ALIAS_EPOCH));
}

static void forget_oldest(void)
{
	struct gone_text *text = list_last_entry(&gone_texts, struct gone_text, link);

	WRITE_ONCE(first_known_epoch, max(first_known_epoch, text->epoch + 1));
	/*
	 * Pairs with poketrace_alias_of(), which must not miss the text and still trust the list.
	 */
	smp_wmb();
	list_del_rcu(&text->link);
	nr_texts--;
	kept_bytes -= text->bytes;
	kvfree_rcu(text, rcu);
}

static const char *name_in(const struct module_memory *mem, const struct mod_kallsyms *table,
			   unsigned int index)
{
	const Elf_Sym *symbol = &table->symtab[index];
	const char *name = table->strtab + symbol->st_name;

	if (symbol->st_value - (unsigned long)mem->base >= mem->size || !*name ||
	    is_mapping_symbol(name) || str_has_prefix(name, "__pfx_"))
		return NULL;
	return name;
}

static int by_offset(const void *a, const void *b)
{
	const struct gone_name *left = a, *right = b;

	/*
	 * Of several names for one address, kallsyms gives the first, and a search here the last.
	 */
	if (left->offset == right->offset)
		return (left->name_at < right->name_at) - (left->name_at > right->name_at);
	return left->offset < right->offset ? -1 : 1;
}

static struct gone_text *copy_symbols(struct module *mod, const struct module_memory *mem)
{
	const struct mod_kallsyms *table = rcu_dereference_protected(mod->kallsyms, true);
	size_t names = 0, at;
	struct gone_text *text;
	unsigned int nr = 0;
	const char *name;

	for (unsigned int i = 0; i < table->num_symtab; i++) {
		name = name_in(mem, table, i);
		nr += !!name;
		names += name ? strlen(name) + 1 : 0;
	}
	at = struct_size(text, symbols, nr);
	text = kvzalloc(at + names, GFP_KERNEL | __GFP_NOWARN);
	if (!text)
		return NULL;
	text->start = (unsigned long)mem->base;
	text->size = mem->size;
	text->bytes = at + names;
	strscpy(text->module, mod->name);
	for (unsigned int i = 0; i < table->num_symtab; i++) {
		name = name_in(mem, table, i);
		if (!name)
			continue;
		text->symbols[text->nr_symbols++] =
			(struct gone_name) { table->symtab[i].st_value - text->start, at };
		at += strscpy((char *)text + at, name, text->bytes - at) + 1;
	}
	sort(text->symbols, nr, sizeof(*text->symbols), by_offset, NULL);
	return text;
}

static void text_goes(struct module *mod, enum mod_mem_type type)
{
	struct gone_text *text;

	guard(mutex)(&gone_lock);
	if (!nr_keepers || !mod->mem[type].size)
		return;
	text = copy_symbols(mod, &mod->mem[type]);
	if (text) {
		text->epoch = poketrace_text_epoch;
		list_add_rcu(&text->link, &gone_texts);
		nr_texts++;
		kept_bytes += text->bytes;
	} else {
		WRITE_ONCE(first_known_epoch, poketrace_text_epoch + 1);
	}
	while (nr_texts > MOST_TEXTS || kept_bytes > MOST_BYTES)
		forget_oldest();
	/*
	 * Pairs with the barrier in poketrace_alias_of(), which has to find the text in the list.
	 */
	smp_store_release(&poketrace_text_epoch, poketrace_text_epoch + 1);
	poketrace_flight_settings_changed();
}

/* A module's init text goes once it is live, or with the rest if its init function fails. */
static int module_changes(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_LIVE || state == MODULE_STATE_GOING)
		text_goes(mod, MOD_INIT_TEXT);
	if (state == MODULE_STATE_GOING)
		text_goes(mod, MOD_TEXT);
	return NOTIFY_OK;
}

static int __init watch_modules(void)
{
	static struct notifier_block watcher = { .notifier_call = module_changes };

	return register_module_notifier(&watcher);
}
core_initcall(watch_modules);

void poketrace_keep_gone_texts(void)
{
	guard(mutex)(&gone_lock);
	nr_keepers++;
}

void poketrace_forget_gone_texts(void)
{
	guard(mutex)(&gone_lock);
	if (--nr_keepers)
		return;
	while (nr_texts)
		forget_oldest();
}

/*
 * The code at @addr belonged to the first text there that went in @epoch or later, or else it is
 * still there. If that text may have been forgotten, this gives an address that has no name.
 */
unsigned long poketrace_alias_of(unsigned long addr, u32 epoch)
{
	const struct gone_text *text;
	unsigned long alias = addr;

	/* The caller has read the epoch; see text_goes(). */
	smp_rmb();
	guard(preempt_notrace)();
	list_for_each_entry_lockless(text, &gone_texts, link) {
		if (text->epoch < epoch)
			break;
		if (addr - text->start < text->size)
			alias = alias_start(text) + addr - text->start;
	}
	/* See forget_oldest(). */
	smp_rmb();
	if (epoch < READ_ONCE(first_known_epoch) && !is_kernel_inittext(addr))
		return lower_32_bits(addr);
	return alias;
}

static void describe(struct gone_text *text, unsigned int index,
		     struct poketrace_gone_symbol *symbol)
{
	const struct gone_name *name = &text->symbols[index];

	*symbol = (struct poketrace_gone_symbol) {
		.addr = alias_start(text) + name->offset,
		.size = (index + 1 < text->nr_symbols ? name[1].offset : text->size) - name->offset,
		.name = (char *)text + name->name_at,
		.module = text->module,
	};
}

bool poketrace_gone_symbol_at(unsigned long addr, struct poketrace_gone_symbol *symbol)
{
	unsigned int low = 0, high;
	struct gone_text *text;

	list_for_each_entry_lockless(text, &gone_texts, link) {
		if (addr - alias_start(text) >= text->size)
			continue;
		for (high = text->nr_symbols; low < high;) {
			unsigned int middle = (low + high) / 2;

			if (text->symbols[middle].offset <= addr - alias_start(text))
				low = middle + 1;
			else
				high = middle;
		}
		if (low)
			describe(text, low - 1, symbol);
		return low;
	}
	return false;
}

/* If there are too few symbols, this subtracts their number from *@index and returns false. */
bool poketrace_nth_gone_symbol(unsigned int *index, struct poketrace_gone_symbol *symbol)
{
	struct gone_text *text;

	list_for_each_entry_lockless(text, &gone_texts, link) {
		if (*index < text->nr_symbols) {
			describe(text, *index, symbol);
			return true;
		}
		*index -= text->nr_symbols;
	}
	return false;
}

/* The file flight_modules, with which a reader of raw rings does what poketrace_alias_of() does. */
int poketrace_show_gone_texts(struct seq_file *m, void *unused)
{
	const struct gone_text *text;

	guard(mutex)(&gone_lock);
	seq_printf(m, "first_known_epoch %u\n", first_known_epoch);
	list_for_each_entry_reverse(text, &gone_texts, link)
		seq_printf(m, "%u %lx %x %lx %s\n", text->epoch, text->start, text->size,
			   alias_start(text), text->module);
	return 0;
}
