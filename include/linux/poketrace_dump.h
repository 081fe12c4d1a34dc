/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a reader finds the flight recorders in a dump of memory, with no vmlinux and no help from the
 * kernel. The poketrace program compiles this file too.
 *
 * It all starts at the anchor, which the kernel fills in once, as it boots. VMCOREINFO has its
 * physical address. A hypervisor's dump may have no VMCOREINFO, so the anchor also lies at one of a
 * few addresses that a reader can try. The anchor says how to walk the page tables, and then where
 * the rings, the tasks and the symbols are. Those are the kernel's own structures, so nothing has
 * to be saved at the moment of a crash, and a machine that hangs can be read as well.
 */
#ifndef _LINUX_POKETRACE_DUMP_H
#define _LINUX_POKETRACE_DUMP_H

#include <linux/types.h>

#define POKETRACE_ANCHOR_MAGIC		"poketrace anchor"
#define POKETRACE_ANCHOR_VERSION	1
/* The anchor is at a multiple of the first, below the second, if any such page was free. */
#define POKETRACE_ANCHOR_STEP		(16ULL << 20)
#define POKETRACE_ANCHOR_LIMIT		(4ULL << 30)

#define POKETRACE_MOST_LEVELS		5

/**
 * struct poketrace_paging - how to turn a virtual address into a physical one
 * @linear_start: this address is physical address zero, and needs no page table
 * @linear_end: nor does any other up to here
 * @root: the physical address of the top table
 * @table_mask: the bits of an entry that give the next table
 * @page_mask: the bits of an entry that give a page
 * @present: an entry without this bit maps nothing
 * @leaf: an entry with this bit gives a page, at whatever level
 * @is_big_endian: that is the byte order of the entries
 * @nr_levels: how many of @levels are in use, from the top
 * @levels: the lowest bit of the address that indexes the table, and how many entries that has
 */
struct poketrace_paging {
	__u64 linear_start;
	__u64 linear_end;
	__u64 root;
	__u64 table_mask;
	__u64 page_mask;
	__u64 present;
	__u64 leaf;
	__u32 is_big_endian;
	__u32 nr_levels;
	struct {
		__u32 shift;
		__u32 entries;
	} levels[POKETRACE_MOST_LEVELS];
};

/* How an entry of kallsyms_offsets gives an address. */
enum poketrace_kallsyms_style {
	/* It is signed, and is added to its own address. */
	POKETRACE_KALLSYMS_FROM_ENTRY,
	/* It is unsigned, and is added to the base. */
	POKETRACE_KALLSYMS_FROM_BASE,
	/* For code it is negative, and its complement is added to the base. */
	POKETRACE_KALLSYMS_INVERTED,
};

/* The addresses of vmlinux's tables of symbols. */
struct poketrace_kallsyms {
	__u64 names;
	__u64 token_table;
	__u64 token_index;
	__u64 offsets;
	__u64 base;
	__u32 style;
	__u32 count;
};

/* The offset of each field that a reader needs, under the names of its structure and itself. */
struct poketrace_fields {
	__u32 flight_instance, flight_cpu_parts, flight_mark, flight_endings;
	__u32 flight_has_switches;
	__u32 instance_name;
	__u32 part_rings, part_idle;
	__u32 ring_head, ring_blocks, ring_nr_blocks, ring_oldest, ring_dropped;
	__u32 task_tasks, task_signal, task_thread_node, task_pid, task_name, task_state;
	__u32 task_ret_stack, task_ret_top;
	__u32 signal_threads;
	/* This is how far the field lies before the end of its frame. */
	__u32 frame_function;
	__u32 module_list, module_name, module_symbols;
	__u32 module_text, module_text_size, module_init, module_init_size;
	__u32 symbols_table, symbols_count, symbols_strings;
	/* From the link of a text that has gone to its struct poketrace_names. */
	__u32 gone_text;
};

/**
 * struct poketrace_anchor - where a reader of a dump starts
 * @magic: POKETRACE_ANCHOR_MAGIC. This and the next three stay as they are in every version.
 * @version: POKETRACE_ANCHOR_VERSION
 * @self: the anchor's physical address, which tells it from a stray copy
 * @booted: the wall clock, in nanoseconds. An earlier boot's anchor can outlast a reset.
 * @machine: as uname gives it
 * @release: the same
 * @paging: for all the addresses that follow, which are virtual
 * @kallsyms: the names of vmlinux
 * @btf: its types, or zero
 * @btf_bytes: their size
 * @flights: an array of pointers to recorders, of which any can be NULL
 * @nr_flights: its length
 * @nr_cpus: how many CPUs the kernel can have
 * @present_cpus: the bitmap of the CPUs that the machine has
 * @tasks: the link of the first process in the ring of all
 * @blocked_mask: these bits of a task's state
 * @blocked_state: have this value while it waits for something that no signal can end
 * @site_bytes: a frame gives its function as the address after the site, which is this long
 * @mark_flags: the bits in which the marks of one recorder's frames differ
 * @mark_offset: the bits of a frame's top word that count the words below it
 * @modules: the head of their list, or zero without CONFIG_MODULES. So are the next three then.
 * @gone_texts: the head of the list of texts that have gone, the newest first
 * @text_epoch: the present epoch, of 32 bits
 * @first_known_epoch: texts that went before this epoch are not in the list
 * @at: see above
 */
struct poketrace_anchor {
	char magic[16];
	__u64 version;
	__u64 self;
	__u64 booted;
	char machine[72];
	char release[72];
	struct poketrace_paging paging;
	struct poketrace_kallsyms kallsyms;
	__u64 btf;
	__u64 btf_bytes;
	__u64 flights;
	__u64 nr_flights;
	__u64 nr_cpus;
	__u64 present_cpus;
	__u64 tasks;
	__u64 blocked_mask;
	__u64 blocked_state;
	__u64 site_bytes;
	__u64 mark_flags;
	__u64 mark_offset;
	__u64 modules;
	__u64 gone_texts;
	__u64 text_epoch;
	__u64 first_known_epoch;
	struct poketrace_fields at;
};

enum poketrace_ending_kind {
	POKETRACE_NOT_ENDED,
	POKETRACE_ENDED_BY_WARNING,
	POKETRACE_ENDED_BY_CRASH,
};

#define POKETRACE_MOST_OPEN_CALLS	64

/**
 * struct poketrace_ending - the fault at which a set of rings was stopped
 * @kind: an enum poketrace_ending_kind
 * @cpu: where it came
 * @pid: in which task
 * @epoch: see struct poketrace_context_cell
 * @time: by the instance's clock
 * @nr_open: how many of @open are in use
 * @open: the sites of the calls that the task was in, the outermost first. The rings may have
 *	overwritten these long ago.
 */
struct poketrace_ending {
	__u32 kind;
	__u32 cpu;
	__u32 pid;
	__u32 epoch;
	__u64 time;
	__u64 nr_open;
	__u64 open[POKETRACE_MOST_OPEN_CALLS];
};

/* The last epoch of a text that has not gone. */
#define POKETRACE_EVERY_EPOCH		0xffffffffU

/**
 * struct poketrace_names - the names in one text of a module. It has no pointer, and can move.
 * @start: the text's address
 * @alias: an address that nothing else has, at which kallsyms lists the names once the text is gone
 * @size: of the text
 * @epoch: the last in which it was there
 * @bytes: of this structure with its symbols and their strings. It is a multiple of 8.
 * @nr_symbols: how many they are
 * @module: its name
 * @symbols: in order of @offset, which is from @start. @name_at is from the start of the structure.
 */
struct poketrace_names {
	__u64 start;
	__u64 alias;
	__u32 size;
	__u32 epoch;
	__u32 bytes;
	__u32 nr_symbols;
	char module[64];
	struct poketrace_text_symbol {
		__u32 offset;
		__u32 name_at;
	} symbols[];
};

/* For a text that may be anything, in memory of @room bytes. Then every string of it has an end. */
static inline int poketrace_names_are_sound(const struct poketrace_names *text, __u64 room)
{
	if (room < sizeof(*text) || text->bytes > room || text->bytes % 8 ||
	    text->bytes < sizeof(*text) + (__u64)text->nr_symbols * sizeof(*text->symbols) ||
	    text->module[sizeof(text->module) - 1] || ((const char *)text)[text->bytes - 1])
		return 0;
	for (__u32 i = 0; i < text->nr_symbols; i++) {
		if (text->symbols[i].name_at >= text->bytes)
			return 0;
	}
	return 1;
}

#endif /* _LINUX_POKETRACE_DUMP_H */
