/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder of a ring's blocks. The kernel and the poketrace program both compile it. */
#ifndef _POKETRACE_DECODE_H
#define _POKETRACE_DECODE_H

#include <linux/poketrace_ring.h>
#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif

enum poketrace_decoded {
	POKETRACE_DECODED_CALL,
	POKETRACE_DECODED_RETURN,
	/* This is no record, and has no number. Only a session's recorder writes it. */
	POKETRACE_DECODED_SWITCH,
	/* The block has no more records. */
	POKETRACE_DECODED_END,
	/* The rest of the block makes no sense. */
	POKETRACE_DECODED_DAMAGE,
};

enum poketrace_block_fault {
	POKETRACE_BLOCK_IS_SOUND,
	POKETRACE_BLOCK_IS_FOREIGN,
	POKETRACE_BLOCK_HAS_OTHER_VERSION,
	POKETRACE_BLOCK_IS_DAMAGED,
};

/**
 * struct poketrace_decoder - a place in a block, and the record before that place
 * @time: by the instance's trace clock
 * @function: the address of its site
 * @caller: for a call: its return address, or zero if that was not recorded
 * @value: for a return: the register that holds a result
 * @nanoseconds: for a return: the time since its call
 * @args: for a call: its arguments, if they were recorded
 * @next_task: for a context switch: its cell
 * @nr_args: how many those are
 * @too_deep: for a return: how many of the task's calls were too deep to record
 * @depth: for a graph: how many calls lie around this one
 * @pid: the task
 * @level: POKETRACE_LEVEL_*
 * @epoch: see struct poketrace_context_cell
 * @name: the task's name, if the block has given it since the task last changed, or NULL. It has
 *	16 bytes, and need not end in a null.
 * @is_timed: if not, @time is that of an earlier reading, and @nanoseconds lies between two such
 * @next_number: how many records the ring had up to and with this one
 * @block: the header, which the cells follow
 * @next: the next cell
 * @end: the end of the cells
 * @context: the last context cell
 * @stamp_mask: the bits of a stamp that count
 * @far_bit: the bit of a short address that selects the far base, or zero
 * @nr_open: how many calls are open
 * @nr_short: how many of those are in @short_calls
 * @short_calls: the word of the block at which each open short call starts, the latest last
 */
struct poketrace_decoder {
	__u64 time;
	__u64 function;
	__u64 caller;
	__u64 value;
	__u64 nanoseconds;
	const poketrace_u64 *args;
	const struct poketrace_switch_cell *next_task;
	unsigned int nr_args;
	unsigned int too_deep;
	unsigned int depth;
	unsigned int pid;
	unsigned int level;
	unsigned int epoch;
	const char *name;
	bool is_timed;
	__u64 next_number;

	const struct poketrace_block *block;
	const __u32 *next;
	const __u32 *end;
	const struct poketrace_context_cell *context;
	__u32 stamp_mask;
	__u32 far_bit;
	unsigned int nr_open;
	unsigned int nr_short;
	__u16 short_calls[POKETRACE_BLOCK_BYTES / POKETRACE_CALL_BYTES];
};

/* How many records the ring had at the end of @block. */
static inline __u64 poketrace_block_end(const struct poketrace_block *block)
{
	return block->first + block->fill / POKETRACE_FILL_ONE_RECORD;
}

/*
 * @block has POKETRACE_BLOCK_BYTES, which can hold anything, and must not change while it is
 * decoded. If it is not sound, poketrace_decode() finds it empty.
 */
enum poketrace_block_fault poketrace_decoder_start(struct poketrace_decoder *decoder,
						   const struct poketrace_block *block);
enum poketrace_decoded poketrace_decode(struct poketrace_decoder *decoder);

#endif /* _POKETRACE_DECODE_H */
