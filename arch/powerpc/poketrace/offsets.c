// SPDX-License-Identifier: GPL-2.0
/* kbuild turns this into offsets.h, for recorder.S. */
#define COMPILE_OFFSETS
#include <linux/poketrace_offsets.h>

static_assert(sizeof_field(struct paca_struct, poketrace_writers) ==
	      POKETRACE_SLOTS * POKETRACE_WRITER_BYTES);

static void __used offsets(void)
{
	poketrace_common_offsets();
	OFFSET(PACA_WRITERS, paca_struct, poketrace_writers);
	OFFSET(REGS_SP, pt_regs, gpr[1]);
	OFFSET(REGS_LINK, pt_regs, link);
}
