// SPDX-License-Identifier: GPL-2.0
/* Decodes arbitrary bytes as a block of a flight recorder's ring. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "ring/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Random bytes would seldom get past the header, so half of the inputs get a sound one. */
static void repair(struct poketrace_block *block, size_t size)
{
	block->magic = POKETRACE_RING_MAGIC;
	block->version = POKETRACE_RING_VERSION;
	block->stamp_bits %= 25;
	block->fill = (block->fill & ~POKETRACE_FILL_BYTES) | (size & ~3);
	((uint16_t *)(block + 1))[1] = POKETRACE_CELL_CONTEXT;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct poketrace_block *block = calloc(1, POKETRACE_BLOCK_BYTES);
	struct poketrace_decoder *decoder = malloc(sizeof(*decoder));
	enum poketrace_decoded kind;
	const void *end;
	uint64_t nr = 0;

	memcpy(block, data, size < POKETRACE_BLOCK_BYTES ? size : POKETRACE_BLOCK_BYTES);
	if (block->cpu % 2)
		repair(block, size);
	end = (void *)block + (block->fill & POKETRACE_FILL_BYTES);
	poketrace_decoder_start(decoder, block);
	while ((kind = poketrace_decode(decoder)) < POKETRACE_DECODED_END) {
		nr += kind != POKETRACE_DECODED_SWITCH;
		assert(decoder->next_number == block->first + nr);
		assert((void *)decoder->next <= end);
		assert(!decoder->name || (void *)(decoder->name + 16) <= end);
		assert(decoder->depth < 0x10000 + POKETRACE_BLOCK_BYTES);
		if (kind == POKETRACE_DECODED_CALL && decoder->nr_args)
			assert((void *)(decoder->args + decoder->nr_args) <= end);
	}
	assert(kind == POKETRACE_DECODED_DAMAGE || nr == block->fill / POKETRACE_FILL_ONE_RECORD);
	free(decoder);
	free(block);
	return 0;
}
