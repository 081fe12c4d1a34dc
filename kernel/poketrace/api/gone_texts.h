/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GONE_TEXTS_H
#define _POKETRACE_GONE_TEXTS_H

#include <linux/kallsyms.h>
#include <linux/seq_file.h>

#include "text_names.h"

/* The texts that a persistent instance has kept from an earlier boot, one after the other. */
struct poketrace_earlier_texts {
	struct list_head link;
	struct poketrace_names *first;
	size_t bytes;
};

static inline void poketrace_show_text(struct seq_file *m, const struct poketrace_names *text)
{
	seq_printf(m, "%u %llx %x %llx %s\n", text->epoch, text->start, text->size, text->alias,
		   text->module);
}

#if defined(CONFIG_POKETRACE_FLIGHT) && defined(CONFIG_MODULES)
/* How many texts of modules have gone while a recorder ran. */
extern u32 poketrace_text_epoch;

void poketrace_keep_gone_texts(void);
void poketrace_forget_gone_texts(void);
unsigned long poketrace_alias_of(unsigned long addr, u32 epoch);
bool poketrace_gone_symbol_at(unsigned long addr, struct poketrace_gone_symbol *symbol);
bool poketrace_nth_gone_symbol(unsigned int *index, struct poketrace_gone_symbol *symbol);
int poketrace_show_gone_texts(struct seq_file *m, void *unused);
void poketrace_add_earlier_texts(struct poketrace_earlier_texts *texts);
void poketrace_remove_earlier_texts(struct poketrace_earlier_texts *texts);
void poketrace_anchor_gone_texts(struct poketrace_anchor *anchor);

/* Returns an address that names, today, the code that was at @addr in @epoch. */
static __always_inline unsigned long poketrace_lasting_address(unsigned long addr, u32 epoch)
{
	if (likely(epoch == READ_ONCE(poketrace_text_epoch)) || is_kernel_text(addr))
		return addr;
	return poketrace_alias_of(addr, epoch);
}
#else
static const u32 poketrace_text_epoch;

static inline void poketrace_keep_gone_texts(void) { }
static inline void poketrace_forget_gone_texts(void) { }
static inline unsigned long poketrace_lasting_address(unsigned long addr,
						      u32 epoch) { return addr; }
static inline int poketrace_show_gone_texts(struct seq_file *m, void *unused) { return 0; }
static inline void poketrace_add_earlier_texts(struct poketrace_earlier_texts *texts) { }
static inline void poketrace_remove_earlier_texts(struct poketrace_earlier_texts *texts) { }

static inline bool poketrace_gone_symbol_at(unsigned long addr,
					    struct poketrace_gone_symbol *symbol)
{
	return false;
}

static inline bool poketrace_nth_gone_symbol(unsigned int *index,
					     struct poketrace_gone_symbol *symbol)
{
	return false;
}
#endif

#endif /* _POKETRACE_GONE_TEXTS_H */
