// SPDX-License-Identifier: GPL-2.0
/*
 * A flight recorder's rings outlive modules, and the next module tends to get the same addresses.
 * So while a recorder runs, each text that goes ends an epoch, and leaves its symbols here under
 * aliases: addresses that nothing else can have. A ring says in which epoch a call was made. The
 * call's event gets the alias, and kallsyms names that for the kernel and for trace-cmd.
 */
#include <linux/bitfield.h>
#include <linux/poketrace_flight.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "gone_texts.h"

#define MOST_TEXTS	1024
#define MOST_BYTES	SZ_8M

/* Neither architecture can map an address with these top bits. */
#define ALIAS_BASE	0x9000000000000000UL
#define ALIAS_EPOCH	GENMASK(58, 32)
/* The texts of an earlier boot have this bit, and a serial number in place of their epoch. */
#define ALIAS_EARLIER	BIT(59)

struct gone_text {
	struct list_head link;
	struct rcu_head rcu;
	struct poketrace_names text;
};

u32 poketrace_text_epoch __read_mostly;

/* The lock covers all of these. Readers use RCU. @gone_texts has the newest first. */
static DEFINE_MUTEX(gone_lock);
static LIST_HEAD(gone_texts);
static LIST_HEAD(earlier_boots);
static unsigned int nr_texts, nr_keepers;
static size_t kept_bytes;
/* Texts that went before this epoch are not in the list. */
static u32 first_known_epoch;

static unsigned long alias_for(u32 epoch)
{
	return ALIAS_BASE | FIELD_PREP(ALIAS_EPOCH, epoch & FIELD_MAX(ALIAS_EPOCH));
}

static void forget_oldest(void)
{
	struct gone_text *gone = list_last_entry(&gone_texts, struct gone_text, link);

	WRITE_ONCE(first_known_epoch, max(first_known_epoch, gone->text.epoch + 1));
	/*
	 * Pairs with poketrace_alias_of(), which must not miss the text and still trust the list.
	 */
	smp_wmb();
	list_del_rcu(&gone->link);
	nr_texts--;
	kept_bytes -= gone->text.bytes;
	kvfree_rcu(gone, rcu);
}

static void text_goes(struct module *mod, enum mod_mem_type type)
{
	struct gone_text *gone;

	guard(mutex)(&gone_lock);
	if (!nr_keepers || !mod->mem[type].size)
		return;
	gone = kvzalloc(offsetof(struct gone_text, text) + poketrace_text_bytes(mod, type),
			GFP_KERNEL | __GFP_NOWARN);
	if (gone) {
		poketrace_copy_text(&gone->text, mod, type);
		gone->text.epoch = poketrace_text_epoch;
		gone->text.alias = alias_for(poketrace_text_epoch);
		list_add_rcu(&gone->link, &gone_texts);
		nr_texts++;
		kept_bytes += gone->text.bytes;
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
	const struct gone_text *gone;
	unsigned long alias = addr;

	/* The caller has read the epoch; see text_goes(). */
	smp_rmb();
	guard(preempt_notrace)();
	list_for_each_entry_lockless(gone, &gone_texts, link) {
		if (gone->text.epoch < epoch)
			break;
		if (addr - gone->text.start < gone->text.size)
			alias = gone->text.alias + addr - gone->text.start;
	}
	/* See forget_oldest(). */
	smp_rmb();
	if (epoch < READ_ONCE(first_known_epoch) && !is_kernel_inittext(addr))
		return lower_32_bits(addr);
	return alias;
}

/* Gives each of the texts an alias, under which kallsyms names its functions from now on. */
void poketrace_add_earlier_texts(struct poketrace_earlier_texts *texts)
{
	struct poketrace_names *text;
	static u32 serial;

	guard(mutex)(&gone_lock);
	poketrace_for_each_names(text, texts->first, texts->bytes)
		text->alias = alias_for(serial++) | ALIAS_EARLIER;
	list_add_rcu(&texts->link, &earlier_boots);
}

/* The caller waits for RCU before it frees them. */
void poketrace_remove_earlier_texts(struct poketrace_earlier_texts *texts)
{
	guard(mutex)(&gone_lock);
	list_del_rcu(&texts->link);
}

bool poketrace_gone_symbol_at(unsigned long addr, struct poketrace_gone_symbol *symbol)
{
	const struct poketrace_earlier_texts *texts;
	struct poketrace_names *text;
	struct gone_text *gone;

	list_for_each_entry_lockless(gone, &gone_texts, link) {
		if (poketrace_text_symbol_at(&gone->text, addr, symbol))
			return true;
	}
	list_for_each_entry_lockless(texts, &earlier_boots, link) {
		poketrace_for_each_names(text, texts->first, texts->bytes) {
			if (poketrace_text_symbol_at(text, addr, symbol))
				return true;
		}
	}
	return false;
}

/* If there are too few symbols, this subtracts their number from *@index and returns false. */
bool poketrace_nth_gone_symbol(unsigned int *index, struct poketrace_gone_symbol *symbol)
{
	const struct poketrace_earlier_texts *texts;
	struct poketrace_names *text;
	struct gone_text *gone;

	list_for_each_entry_lockless(gone, &gone_texts, link) {
		if (poketrace_nth_text_symbol(&gone->text, index, symbol))
			return true;
	}
	list_for_each_entry_lockless(texts, &earlier_boots, link) {
		poketrace_for_each_names(text, texts->first, texts->bytes) {
			if (poketrace_nth_text_symbol(text, index, symbol))
				return true;
		}
	}
	return false;
}

/* The file flight_modules, with which a reader of raw rings does what poketrace_alias_of() does. */
int poketrace_show_gone_texts(struct seq_file *m, void *unused)
{
	const struct gone_text *gone;

	guard(mutex)(&gone_lock);
	seq_printf(m, "first_known_epoch %u\n", first_known_epoch);
	list_for_each_entry_reverse(gone, &gone_texts, link)
		poketrace_show_text(m, &gone->text);
	return 0;
}

void __init poketrace_anchor_gone_texts(struct poketrace_anchor *anchor)
{
	anchor->gone_texts = (unsigned long)&gone_texts;
	anchor->text_epoch = (unsigned long)&poketrace_text_epoch;
	anchor->first_known_epoch = (unsigned long)&first_known_epoch;
	anchor->at.gone_text = offsetof(struct gone_text, text) - offsetof(struct gone_text, link);
}
