/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The format of a flight recorder's rings. The poketrace program compiles this file too, and
 * Documentation/trace/poketrace/rings.rst describes the format for those who write a reader.
 *
 * A ring is an array of blocks, which one CPU fills in turn. A block has a header and then cells,
 * and can be decoded with nothing else at hand. A cell is a whole number of 32-bit words, and all
 * numbers are little-endian.
 *
 * Nearly every call is a short cell, which holds only what changes from one call to the next:
 *
 *	function_flight		{ function, caller, stamp }
 *	function_graph_flight	{ stamp, function }
 *				{ stamp | POKETRACE_STAMP_RETURNS, 64 bits of value }
 *
 * A stamp is the low bits of the cycle counter. A short return belongs to the latest short call
 * that has not returned, and no context cell lies between the two. All other cells start with a
 * tag, whose top byte is that of no short cell.
 */
#ifndef _LINUX_POKETRACE_RING_H
#define _LINUX_POKETRACE_RING_H

#define POKETRACE_RING_MAGIC		0x676e6972	/* "ring" */
#define POKETRACE_RING_VERSION		1
#define POKETRACE_BLOCK_BYTES		4096

/* The fields of a block's @fill. One store to that word adds a cell to the block. */
#define POKETRACE_FILL_BYTES		0x7fff
#define POKETRACE_FILL_UNTIMED		0x8000
#define POKETRACE_FILL_ONE_RECORD	0x10000

#define POKETRACE_FUNCTION_BYTES	12
#define POKETRACE_CALL_BYTES		8
#define POKETRACE_RETURN_BYTES		12
#define POKETRACE_STAMP_RETURNS		0x01000000

#ifndef __ASSEMBLY__
#include <linux/types.h>

/* The rates in a block's header have this many bits after the binary point. */
#define POKETRACE_RATE_SHIFT		24

/* The block is function_graph_flight's. */
#define POKETRACE_BLOCK_GRAPH		1
/* A short cell's address that has its lowest bit set is an offset from @far, not from @near. */
#define POKETRACE_BLOCK_HAS_FAR		2

/**
 * struct poketrace_block - the header of a block
 * @fill: the bytes in use, with the header; whether stamps are left out; the number of records
 * @magic: POKETRACE_RING_MAGIC
 * @version: POKETRACE_RING_VERSION
 * @flags: POKETRACE_BLOCK_*
 * @stamp_bits: how many low bits of a stamp count
 * @site_bytes: a cell gives a function as the address after its site, which is this long
 * @cpu: the CPU that wrote the block
 * @number: how many blocks the ring had before this one
 * @first: how many records it had before this block. A record is a call or a return.
 * @near: what a short cell's 32-bit addresses are added to
 * @far: see POKETRACE_BLOCK_HAS_FAR
 * @text: the address of _stext, which gives the offset that KASLR chose
 * @clock_rate: units of the trace clock for each cycle
 * @ns_rate: nanoseconds for each cycle
 */
struct poketrace_block {
	__u32 fill;
	__u32 magic;
	__u8 version;
	__u8 flags;
	__u8 stamp_bits;
	__u8 site_bytes;
	__u32 cpu;
	__u64 number;
	__u64 first;
	__u64 near;
	__u64 far;
	__u64 text;
	__u32 clock_rate;
	__u32 ns_rate;
};

/* The interrupts that a CPU is in. None is set while it runs a task's own code. */
#define POKETRACE_LEVEL_SOFTIRQ		1
#define POKETRACE_LEVEL_HARDIRQ		2
#define POKETRACE_LEVEL_NMI		4

/* A tag is the kind of its cell, and 16 bits whose meaning depends on the kind. */
enum poketrace_cell_kind {
	POKETRACE_CELL_CONTEXT = 0xff01,
	POKETRACE_CELL_LEVEL,
	POKETRACE_CELL_NAME,
	POKETRACE_CELL_CALL,
	POKETRACE_CELL_RETURN,
	POKETRACE_CELL_SWITCH,
};

#define POKETRACE_TAG(kind, detail)	((__u32)(kind) << 16 | (detail))

/* Cells are aligned to their words only. */
typedef __u64 poketrace_u64 __aligned(4);

/*
 * The task, the level and the clock, for the cells that follow. The tag has the number of the
 * task's calls that are open. @stamp and @time were read together. @epoch is how many texts of
 * modules had been freed, which tells apart the modules that have had one address.
 */
struct poketrace_context_cell {
	__u32 tag;
	__u32 pid_and_level;
	__u32 epoch;
	__u32 stamp;
	poketrace_u64 time;
};

#define POKETRACE_CONTEXT_LEVEL_SHIFT	24

/* A level cell is only a tag, which has the new level. This one names the context's task. */
struct poketrace_name_cell {
	__u32 tag;
	char name[16];
};

/* A call that does not fit a short cell. The tag has the number of arguments that follow. */
struct poketrace_call_cell {
	__u32 tag;
	__u32 stamp;
	poketrace_u64 function;
	poketrace_u64 caller;
	poketrace_u64 args[];
};

#define POKETRACE_MAX_ARGS		8

/* A return that needs no call before it. The tag has the task's calls that were too deep. */
struct poketrace_return_cell {
	__u32 tag;
	__u32 stamp;
	poketrace_u64 function;
	poketrace_u64 value;
	poketrace_u64 nanoseconds;
};

/*
 * The context's task gives the CPU to this one, and may yet make a few calls on its way out. The
 * low byte of the tag is the letter of its state, as ps shows it, with X for a task that has ended.
 */
struct poketrace_switch_cell {
	__u32 tag;
	__u32 stamp;
	__u32 pid;
	__u32 tgid;
	char name[16];
};

/* More bits of that tag: the PID filters leave out the task that goes, or the one that comes. */
#define POKETRACE_SWITCH_FROM_OTHER	0x100
#define POKETRACE_SWITCH_TO_OTHER	0x200
#endif /* __ASSEMBLY__ */

#endif /* _LINUX_POKETRACE_RING_H */
