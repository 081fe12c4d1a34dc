// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a ring that its readers can trust, from blocks that have been through a reset. The ring's
 * head was not kept, but each block has its number. A block that makes no sense is left out whole,
 * since there is no telling where its damage begins, and readers then count its records as lost.
 */
#include "salvage.h"

/* No counter gets this far, and sums of smaller ones cannot overflow. */
#define LARGEST_COUNT		BIT_ULL(62)
#define MOST_RECORDS_IN_A_BLOCK	(POKETRACE_BLOCK_BYTES / POKETRACE_CALL_BYTES)
#define MOST_FRAMES		(POKETRACE_RET_STACK_BYTES / sizeof(struct poketrace_frame))

static const struct poketrace_block *block_of(const struct poketrace_wreck *wreck, u64 number)
{
	return wreck->blocks + number % wreck->nr_blocks * POKETRACE_BLOCK_BYTES;
}

static bool has_place(const struct poketrace_wreck *wreck, u64 number)
{
	const struct poketrace_block *block = block_of(wreck, number);

	return block->magic == POKETRACE_RING_MAGIC && block->number == number &&
	       block->cpu == wreck->cpu && block->text == wreck->text;
}

/* A block with one wrong count must not pass for the newest, so the one before it has to agree. */
static u64 find_head(const struct poketrace_wreck *wreck)
{
	u64 head = 0;

	for (unsigned int i = 0; i < wreck->nr_blocks; i++) {
		const u64 number = block_of(wreck, i)->number;
		const struct poketrace_block *before = block_of(wreck, number - 1);

		if (number > head && number < LARGEST_COUNT && has_place(wreck, number) &&
		    before->number == number - 1 &&
		    poketrace_block_end(before) == block_of(wreck, number)->first)
			head = number;
	}
	return head;
}

static bool decodes(struct poketrace_desk *desk)
{
	enum poketrace_decoded kind;

	if (poketrace_decoder_start(&desk->decoder, &desk->block) ||
	    desk->block.first > LARGEST_COUNT)
		return false;
	while ((kind = poketrace_decode(&desk->decoder)) < POKETRACE_DECODED_END) {
		if (desk->decoder.depth > MOST_FRAMES)
			return false;
	}
	return kind == POKETRACE_DECODED_END;
}

/* Do the counts of records allow for @block to come before the sound block @later? */
static bool leads_to(const struct poketrace_block *block, const struct poketrace_block *later)
{
	return later->first - poketrace_block_end(block) <=
	       (later->number - block->number - 1) * MOST_RECORDS_IN_A_BLOCK;
}

/* Fills the place of each block between @number and @later with one that has no records. */
static void bridge(struct poketrace_ring *ring, u64 number, const struct poketrace_block *later)
{
	while (++number < later->number) {
		struct poketrace_block *block = poketrace_ring_block(ring, number);

		*block = *later;
		block->fill = sizeof(*block);
		block->number = number;
	}
}

/* Replaces the live ring of @part, which nobody reads yet. */
int poketrace_salvage(struct poketrace_wreck *wreck, struct poketrace_part *part)
{
	const u64 head = find_head(wreck), nr = min_t(u64, head, wreck->nr_blocks - 1);
	const struct poketrace_block *later = NULL;
	struct poketrace_desk *desk = part->desk;
	struct poketrace_ring *ring;

	if (!nr)
		return 0;
	ring = poketrace_ring_alloc(nr + 2, wreck->cpu);
	if (!ring)
		return -ENOMEM;
	for (u64 number = head; number > head - nr; number--) {
		cond_resched();
		memcpy(desk->bytes, block_of(wreck, number), sizeof(desk->bytes));
		if (!has_place(wreck, number) || !decodes(desk) ||
		    (later && !leads_to(&desk->block, later)))
			continue;
		wreck->nr_damaged += (later ? later->number - 1 : head) - number;
		if (later)
			bridge(ring, number, later);
		else
			ring->head = number;
		ring->oldest = number;
		later = memcpy(poketrace_ring_block(ring, number), desk->bytes,
			       sizeof(desk->bytes));
	}
	swap(part->rings[POKETRACE_LIVE], ring);
	poketrace_ring_free(ring);
	return 0;
}
