/* SPDX-License-Identifier: GPL-2.0 */
/* What main.c gets from the linker, from the kernel's objects, and from the workload. */
#ifndef _LINKED_H
#define _LINKED_H

struct jump_entry {
	int code;
	int target;
	long key;
};

extern struct jump_entry __start___jump_table[], __stop___jump_table[];
extern unsigned char __executable_start[], etext[], __x86_return_thunk[];
extern unsigned long page_offset_base, vmemmap_base;
void *take_pages(unsigned int order);

/* on_processor.py writes these. */
extern unsigned char *sites[];
extern const unsigned int nr_sites;
void trip(void);

#endif /* _LINKED_H */
