/* SPDX-License-Identifier: GPL-2.0 */
/* The code that is not generated: the dispatcher's entry, and room for veneers. */
#include <asm/asm-offsets.h>
#include <asm/ppc_asm.h>

#include "entry.h"
#include "frame.h"

/*
 * The dispatcher: a veneer and a body with every feature, whose one callback is
 * poketrace_dispatch(). The module loader knows it by these two names. It is in the
 * linear map, and so works with the MMU off. _mcount only resumes the function.
 */
_GLOBAL(ftrace_caller)
	.globl	ftrace_regs_caller
ftrace_regs_caller:
	lbz	r11, PACA_FTRACE_ENABLED(r13)
	cmpwi	r11, 0
	bne	1f
	b	_mcount

1:	std	r0, LR_SLOT(r1)
	stdu	r1, -OUTER_BYTES(r1)
	stdu	r1, -INNER_BYTES(r1)
	SAVE_GPR(0, r1)
	SAVE_GPRS(2, 31, r1)
	std	r0, _LINK(r1)
	mfmsr	r3
	std	r3, _MSR(r1)
	mfctr	r3
	std	r3, _CTR(r1)
	mfxer	r3
	std	r3, _XER(r1)
	mfcr	r3
	std	r3, _CCR(r1)
	addi	r3, r1, FRAME_BYTES
	std	r3, GPR1(r1)
	mflr	r3
	std	r3, _NIP(r1)
	std	r3, RESUME_SLOT(r1)

	LOAD_PACA_TOC()
	addi	r3, r3, -4
	mr	r4, r0
	addi	r5, r1, REGS_AT
	bl	poketrace_dispatch
	nop

	ld	r12, _NIP(r1)
	mtctr	r12
	ld	r0, RESUME_SLOT(r1)
	cmpd	r0, r12
	REST_GPRS(2, 10, r1)
	REST_GPRS(14, 31, r1)
	ld	r0, _LINK(r1)
	mtlr	r0
	addi	r1, r1, FRAME_BYTES
	beqctr
	/* Falls through. */

/* Runs the function in r12 in place of the traced one. Linux's handler keeps the TOC. */
	.globl	poketrace_redirect
poketrace_redirect:
	mtctr	r12
#ifdef CONFIG_LIVEPATCH_64
	b	livepatch_handler
#else
	bctr
#endif
_ASM_NOKPROBE_SYMBOL(ftrace_caller)

	.balign	VENEER_BYTES
	.globl	poketrace_kernel_veneers
poketrace_kernel_veneers:
	.space	KERNEL_VENEERS * VENEER_BYTES

/* In a large kernel, sites near the end of each text are out of the dispatcher's reach. */
.macro far_dispatcher name, where
	.pushsection \where, "ax", @progbits
	.balign	4
	.globl	\name
\name:
	mr	r11, r2
	LOAD_PACA_TOC()
	LOAD_REG_ADDR(r12, ftrace_caller)
	mr	r2, r11
	mtctr	r12
	bctr
	.popsection
.endm

	far_dispatcher ftrace_tramp_text, .tramp.ftrace.text
	far_dispatcher ftrace_tramp_init, .tramp.ftrace.init
