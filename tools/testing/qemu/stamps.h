/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises the code that programs/stamp.c runs. */
#ifndef _POKETRACE_TEST_STAMPS_H
#define _POKETRACE_TEST_STAMPS_H

#include <stdbool.h>

#include "../programs/stamp.h"
#include "plugin.h"

/* Zero unless the block is a stamp. */
static inline uint64_t time_in(const struct qemu_plugin_tb *block, bool is_x86)
{
	uint64_t numbers[2] = {};

	if (qemu_plugin_tb_n_insns(block) < STAMP_LOADS)
		return 0;
	for (int i = 0; i < STAMP_LOADS; i++) {
		uint16_t halves[LONGEST_INSN / 2];

		if (read_insn(qemu_plugin_tb_get_insn(block, i), halves) != 4 ||
		    halves[!is_x86] != (is_x86 ? STAMP_X86_OPCODE : STAMP_POWERPC_OPCODE))
			return 0;
		numbers[i / 4] |= (uint64_t)halves[is_x86] << i % 4 * 16;
	}
	return numbers[0] == STAMP_MAGIC ? numbers[1] : 0;
}

#endif /* _POKETRACE_TEST_STAMPS_H */
