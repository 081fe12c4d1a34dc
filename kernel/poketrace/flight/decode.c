// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the cells of a block back into calls and returns. A block can come from a file or from a
 * crashed machine, so nothing in it is trusted. This is plain C that calls nothing.
 */
#include "decode.h"

#define WORDS(bytes)	((long)((bytes) / sizeof(__u32)))
#define TAG_BYTE	(POKETRACE_CELL_CONTEXT >> 8)
#define MAX_STAMP_BITS	24
#define ALL_LEVELS	(POKETRACE_LEVEL_SOFTIRQ | POKETRACE_LEVEL_HARDIRQ | POKETRACE_LEVEL_NMI)
/* What a cell that is no record gives, in place of a result for the caller. */
#define GO_ON		POKETRACE_DECODED_END

enum poketrace_block_fault poketrace_decoder_start(struct poketrace_decoder *decoder,
						   const struct poketrace_block *block)
{
	unsigned int bytes = block->fill & POKETRACE_FILL_BYTES;

	decoder->block = block;
	decoder->next = (const __u32 *)(block + 1);
	decoder->end = decoder->next;
	decoder->next_number = block->first;
	if (block->magic != POKETRACE_RING_MAGIC)
		return POKETRACE_BLOCK_IS_FOREIGN;
	if (block->version != POKETRACE_RING_VERSION)
		return POKETRACE_BLOCK_HAS_OTHER_VERSION;
	if (bytes < sizeof(*block) || bytes > POKETRACE_BLOCK_BYTES || bytes % sizeof(__u32) ||
	    block->stamp_bits > MAX_STAMP_BITS)
		return POKETRACE_BLOCK_IS_DAMAGED;
	/* Every other cell needs a context, so that has to come first. */
	if (bytes > sizeof(*block) && *decoder->next >> 16 != POKETRACE_CELL_CONTEXT)
		return POKETRACE_BLOCK_IS_DAMAGED;

	decoder->end = (const __u32 *)block + WORDS(bytes);
	decoder->is_timed = !(block->fill & POKETRACE_FILL_UNTIMED);
	decoder->stamp_mask = decoder->is_timed ? (1U << block->stamp_bits) - 1 : 0;
	decoder->far_bit = !!(block->flags & POKETRACE_BLOCK_HAS_FAR);
	decoder->name = NULL;
	decoder->pid = 0;
	return POKETRACE_BLOCK_IS_SOUND;
}

/* Returns the next cell and steps over it, or returns NULL if the block ends within it. */
static inline const void *take(struct poketrace_decoder *decoder, unsigned long bytes)
{
	const __u32 *cell = decoder->next;

	if (decoder->end - cell < WORDS(bytes))
		return NULL;
	decoder->next += WORDS(bytes);
	return cell;
}

static inline __u64 span(const struct poketrace_decoder *decoder, __u32 from, __u32 to, __u32 rate)
{
	return (__u64)((to - from) & decoder->stamp_mask) * rate >> POKETRACE_RATE_SHIFT;
}

static inline __u64 widen(const struct poketrace_decoder *decoder, __u32 addr)
{
	if (addr & decoder->far_bit)
		return decoder->block->far + addr - decoder->far_bit;
	return addr ? decoder->block->near + addr : 0;
}

static inline __u64 time_of(const struct poketrace_decoder *decoder, __u32 stamp)
{
	const struct poketrace_context_cell *context = decoder->context;

	return context->time + span(decoder, context->stamp, stamp, decoder->block->clock_rate);
}

static inline void found(struct poketrace_decoder *decoder, __u32 stamp, __u64 resume)
{
	decoder->time = time_of(decoder, stamp);
	decoder->function = resume - decoder->block->site_bytes;
	decoder->next_number++;
}

static inline enum poketrace_decoded found_call(struct poketrace_decoder *decoder, __u32 stamp,
						__u64 resume, __u64 caller, unsigned int nr_args)
{
	found(decoder, stamp, resume);
	decoder->caller = caller;
	decoder->nr_args = nr_args;
	return POKETRACE_DECODED_CALL;
}

static inline enum poketrace_decoded short_function(struct poketrace_decoder *decoder)
{
	const __u32 *cell = take(decoder, POKETRACE_FUNCTION_BYTES);

	if (!cell)
		return POKETRACE_DECODED_DAMAGE;
	return found_call(decoder, cell[2], widen(decoder, cell[0]), widen(decoder, cell[1]), 0);
}

static inline enum poketrace_decoded short_call(struct poketrace_decoder *decoder)
{
	const __u32 *cell = take(decoder, POKETRACE_CALL_BYTES);

	if (!cell)
		return POKETRACE_DECODED_DAMAGE;
	decoder->short_calls[decoder->nr_short++] = cell - (const __u32 *)decoder->block;
	decoder->depth = decoder->nr_open++;
	return found_call(decoder, cell[0], widen(decoder, cell[1]), 0, 0);
}

static inline enum poketrace_decoded short_return(struct poketrace_decoder *decoder)
{
	const __u32 *cell = take(decoder, POKETRACE_RETURN_BYTES), *call;

	if (!cell || !decoder->nr_short)
		return POKETRACE_DECODED_DAMAGE;
	call = (const __u32 *)decoder->block + decoder->short_calls[--decoder->nr_short];
	found(decoder, cell[0], widen(decoder, call[1]));
	decoder->depth = --decoder->nr_open;
	decoder->value = *(const poketrace_u64 *)&cell[1];
	decoder->nanoseconds = span(decoder, call[0], cell[0], decoder->block->ns_rate);
	decoder->too_deep = 0;
	return POKETRACE_DECODED_RETURN;
}

static enum poketrace_decoded long_call(struct poketrace_decoder *decoder, unsigned int nr_args)
{
	const struct poketrace_call_cell *cell =
		take(decoder, sizeof(*cell) + nr_args * sizeof(*cell->args));

	if (!cell || nr_args > POKETRACE_MAX_ARGS)
		return POKETRACE_DECODED_DAMAGE;
	decoder->nr_short = 0;
	if (decoder->block->flags & POKETRACE_BLOCK_GRAPH)
		decoder->depth = decoder->nr_open++;
	decoder->args = cell->args;
	return found_call(decoder, cell->stamp, cell->function, cell->caller, nr_args);
}

static enum poketrace_decoded long_return(struct poketrace_decoder *decoder, unsigned int too_deep)
{
	const struct poketrace_return_cell *cell = take(decoder, sizeof(*cell));

	if (!cell || !(decoder->block->flags & POKETRACE_BLOCK_GRAPH) || !decoder->nr_open)
		return POKETRACE_DECODED_DAMAGE;
	found(decoder, cell->stamp, cell->function);
	decoder->nr_short = 0;
	decoder->depth = --decoder->nr_open;
	decoder->value = cell->value;
	decoder->nanoseconds = cell->nanoseconds;
	decoder->too_deep = too_deep;
	return POKETRACE_DECODED_RETURN;
}

static enum poketrace_decoded new_context(struct poketrace_decoder *decoder, unsigned int nr_open)
{
	const struct poketrace_context_cell *cell = take(decoder, sizeof(*cell));
	unsigned int pid;

	if (!cell)
		return POKETRACE_DECODED_DAMAGE;
	pid = cell->pid_and_level & ((1U << POKETRACE_CONTEXT_LEVEL_SHIFT) - 1);
	if (pid != decoder->pid)
		decoder->name = NULL;
	decoder->pid = pid;
	decoder->level = cell->pid_and_level >> POKETRACE_CONTEXT_LEVEL_SHIFT & ALL_LEVELS;
	decoder->epoch = cell->epoch;
	decoder->context = cell;
	decoder->nr_open = nr_open;
	decoder->nr_short = 0;
	decoder->depth = 0;
	return GO_ON;
}

static enum poketrace_decoded context_switch(struct poketrace_decoder *decoder)
{
	decoder->next_task = take(decoder, sizeof(*decoder->next_task));
	if (!decoder->next_task)
		return POKETRACE_DECODED_DAMAGE;
	decoder->time = time_of(decoder, decoder->next_task->stamp);
	return POKETRACE_DECODED_SWITCH;
}

static enum poketrace_decoded tagged(struct poketrace_decoder *decoder, __u32 tag)
{
	const struct poketrace_name_cell *name;
	unsigned int detail = tag & 0xffff;

	switch (tag >> 16) {
	case POKETRACE_CELL_CONTEXT:
		return new_context(decoder, detail);
	case POKETRACE_CELL_LEVEL:
		decoder->level = detail & ALL_LEVELS;
		decoder->next++;
		return GO_ON;
	case POKETRACE_CELL_NAME:
		name = take(decoder, sizeof(*name));
		if (!name)
			return POKETRACE_DECODED_DAMAGE;
		decoder->name = name->name;
		return GO_ON;
	case POKETRACE_CELL_CALL:
		return long_call(decoder, detail);
	case POKETRACE_CELL_RETURN:
		return long_return(decoder, detail);
	case POKETRACE_CELL_SWITCH:
		return context_switch(decoder);
	default:
		return POKETRACE_DECODED_DAMAGE;
	}
}

/* Steps to the next record. After damage, the caller must not go on with this block. */
enum poketrace_decoded poketrace_decode(struct poketrace_decoder *decoder)
{
	while (decoder->next < decoder->end) {
		__u32 word = *decoder->next;
		enum poketrace_decoded result;

		if (word >> 24 != TAG_BYTE) {
			if (!(decoder->block->flags & POKETRACE_BLOCK_GRAPH))
				return short_function(decoder);
			return word & POKETRACE_STAMP_RETURNS ? short_return(decoder) :
								short_call(decoder);
		}
		result = tagged(decoder, word);
		if (result != GO_ON)
			return result;
	}
	return decoder->next_number == poketrace_block_end(decoder->block) ?
	       POKETRACE_DECODED_END : POKETRACE_DECODED_DAMAGE;
}
