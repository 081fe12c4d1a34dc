/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_TEXT_COPY_H
#define _POKETRACE_TEST_TEXT_COPY_H

#include "ring.h"

/* Copies the text of vmlinux, and of the modules that are loaded, from /proc/kcore. */
void copy_text(void);

/* Whose code the copy has at that address. FOREIGN if it has none. */
enum owner owner_at(uint64_t addr);

/* A record made while the copy was taken is applied, but cannot be checked against it. */
void apply_record(const struct record *record, bool copy_may_have_it);

/* Reads memory again, and then compares the copy with what was read. */
void read_final_text(void);
void compare_text(void);

extern unsigned long nr_errors, nr_births, nr_deaths;

#endif /* _POKETRACE_TEST_TEXT_COPY_H */
