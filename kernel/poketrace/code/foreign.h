/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_FOREIGN_H
#define _POKETRACE_FOREIGN_H

#include "journal.h"

/* @name must last until the code is removed. Both may sleep. */
struct poketrace_journal_entry *poketrace_foreign_add(enum poketrace_code code, unsigned long start,
						      unsigned int size, const char *name);
void poketrace_foreign_remove(unsigned long start);

/* Returns NULL if there is none. Only the code's owner may call this; see foreign.c. */
struct poketrace_journal_entry *poketrace_foreign_at(unsigned long start);

/* Whether @addr lies inside code of that kind. Anyone may ask. */
bool poketrace_foreign_holds(enum poketrace_code code, const void *addr);

#endif /* _POKETRACE_FOREIGN_H */
