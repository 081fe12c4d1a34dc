/* SPDX-License-Identifier: GPL-2.0 */
/* The code that is not generated: the dispatcher's entry, redirection, the graph return. */
#include <linux/export.h>
#include <linux/magic.h>
#include <asm/asm-offsets.h>
#include <asm/bug.h>
#include <asm/ppc_asm.h>

#include "entry.h"
#include "frame.h"

/* Until the sites are NOPs, and whenever this CPU may not trace. */
_GLOBAL(_mcount)
.Lskip:
	mflr	r12
	mtlr	r0
	mtctr	r12
	bctr
EXPORT_SYMBOL(_mcount)

_GLOBAL(ftrace_stub)
	blr

/*
 * The dispatcher: a veneer and a body with every feature, whose one callback is
 * poketrace_dispatch(). The module loader knows it by these two names.
 */
_GLOBAL(ftrace_caller)
	.globl	ftrace_regs_caller
ftrace_regs_caller:
	lbz	r11, PACA_FTRACE_ENABLED(r13)
	cmpwi	r11, 0
	beq	.Lskip

	std	r0, LR_SLOT(r1)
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

/*
 * Runs the function in r12 in place of the traced one. It may have another TOC,
 * which the caller need not expect, so its return comes back here. A frame would
 * move the arguments on the stack: the task's livepatch stack keeps the state.
 */
	.globl	poketrace_redirect
poketrace_redirect:
	mtctr	r12
#ifdef CONFIG_LIVEPATCH_64
#define KEPT_TOC	-24
#define KEPT_PARENT	-16
#define KEPT_MARKER	-8
#define KEPT_BYTES	24
	ld	r12, PACA_THREAD_INFO(r13)
	ld	r11, TI_livepatch_sp(r12)
	/* Claim the room first: an interrupt may be redirected too. */
	addi	r11, r11, KEPT_BYTES
	std	r11, TI_livepatch_sp(r12)
	std	r2, KEPT_TOC(r11)
	std	r0, KEPT_PARENT(r11)
	LOAD_REG_IMMEDIATE(r12, STACK_END_MAGIC)
	std	r12, KEPT_MARKER(r11)
	mfctr	r12
	bctrl

	ld	r12, PACA_THREAD_INFO(r13)
	ld	r11, TI_livepatch_sp(r12)
	/* The ordinary stack grows down towards this one. */
	ld	r0, KEPT_MARKER(r11)
	LOAD_REG_IMMEDIATE(r2, STACK_END_MAGIC)
1:	tdne	r0, r2
	EMIT_BUG_ENTRY 1b, __FILE__, __LINE__ - 1, 0
	ld	r2, KEPT_TOC(r11)
	ld	r0, KEPT_PARENT(r11)
	addi	r11, r11, -KEPT_BYTES
	std	r11, TI_livepatch_sp(r12)
	mtlr	r0
	blr
#else
	bctr
#endif
_ASM_NOKPROBE_SYMBOL(ftrace_caller)

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
#define RETURN_FRAME	(STACK_FRAME_MIN_SIZE + 16)

/* A traced function returns here, with its result in r3 and r4. */
_GLOBAL(return_to_handler)
	stdu	r1, -RETURN_FRAME(r1)
	std	r2, TOC_SLOT(r1)
	std	r3, STACK_FRAME_MIN_SIZE(r1)
	std	r4, STACK_FRAME_MIN_SIZE + 8(r1)
	LOAD_PACA_TOC()
	bl	ftrace_return_to_handler
	nop

	mtlr	r3
	ld	r2, TOC_SLOT(r1)
	ld	r3, STACK_FRAME_MIN_SIZE(r1)
	ld	r4, STACK_FRAME_MIN_SIZE + 8(r1)
	addi	r1, r1, RETURN_FRAME
	blr
#endif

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
