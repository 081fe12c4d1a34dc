/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEXT_NAMES_H
#define _POKETRACE_TEXT_NAMES_H

#include <linux/module.h>
#include <linux/poketrace_dump.h>

/* A function of a text that has gone. The strings last as long as preemption stays off. */
struct poketrace_gone_symbol {
	unsigned long addr;
	unsigned long size;
	const char *name;
	char *module;
};

/* Visits the texts that follow each other in the @size bytes at @first. */
#define poketrace_for_each_names(text, first, size)					\
	for ((text) = (first); (void *)(text) < (void *)(first) + (size);		\
	     (text) = (void *)(text) + (text)->bytes)

#ifdef CONFIG_MODULES
size_t poketrace_text_bytes(struct module *mod, enum mod_mem_type type);
void poketrace_copy_text(struct poketrace_names *text, struct module *mod, enum mod_mem_type type);
bool poketrace_text_symbol_at(struct poketrace_names *text, unsigned long alias,
			      struct poketrace_gone_symbol *symbol);
bool poketrace_nth_text_symbol(struct poketrace_names *text, unsigned int *index,
			       struct poketrace_gone_symbol *symbol);
#endif

#endif /* _POKETRACE_TEXT_NAMES_H */
