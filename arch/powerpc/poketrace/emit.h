/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_EMIT_H
#define _POKETRACE_EMIT_H

#include <linux/poketrace_arch.h>

#include "insn.h"

#define FROM_STUB	IS_ENABLED(CONFIG_PPC_FTRACE_OUT_OF_LINE)

struct emitter {
	struct poketrace_image *image;
	u32 *code;
	unsigned int len;
};

static inline void emit(struct emitter *e, u32 insn)
{
	e->code[e->len++] = insn;
}

static inline void store(struct emitter *e, int reg, int slot)
{
	emit(e, PPC_RAW_STD(reg, _R1, slot));
}

static inline void load(struct emitter *e, int reg, int slot)
{
	emit(e, PPC_RAW_LD(reg, _R1, slot));
}

#endif /* _POKETRACE_EMIT_H */
