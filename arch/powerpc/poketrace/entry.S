/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that is not generated: the dispatcher's entry, the fixed veneers, and the exits that a
 * trampoline takes when a call is redirected.
 */
#include <asm/asm-offsets.h>
#include <asm/ppc_asm.h>

#include "entry.h"
#include "frame.h"

/* Sets cr0.eq if this CPU is to trace, cr0.lt if not, and cr0.gt after poketrace_pause(). */
.macro test_flag
	lbz	r11, PACA_FTRACE_ENABLED(r13)
	cmpwi	r11, 1
.endm

#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE

.macro load_stub_target
	mflr	r11
	ld	r12, STUB_TARGET(r11)
	mtctr	r12
.endm

/* Sets cr0.eq if the MMU is off. */
.macro test_mmu
	mfmsr	r12
	andi.	r12, r12, MSR_DR
.endm

/*
 * For a CPU that is not to trace: enters the stub's target only if it is a direct one, which has
 * POKETRACE_ARCH_DIRECT_MARK. Otherwise returns to the stub.
 */
.macro enter_if_direct
	load_stub_target
	andi.	r11, r12, 1
	beqlr
	bctr
.endm

/* Each module gets a copy of this veneer. It need not test the MMU, which is on for all modules. */
	.balign	VENEER_BYTES
	.globl	poketrace_module_veneer
poketrace_module_veneer:
	test_flag
	bne	1f
	load_stub_target
	bctr
1:	bgtlr
	enter_if_direct
	.org	poketrace_module_veneer + VENEER_BYTES

poketrace_flag_is_not_set:
	bgtlr
	test_mmu
	beqlr
	enter_if_direct
_ASM_NOKPROBE_SYMBOL(poketrace_flag_is_not_set)

#else

	.balign	VENEER_BYTES
	.globl	poketrace_kernel_veneers
poketrace_kernel_veneers:
	.space	KERNEL_VENEERS * VENEER_BYTES

	.globl	poketrace_resume_function
poketrace_resume_function:
	mflr	r11
	mtlr	r0
	mtctr	r11
	bctr

#endif

/*
 * With out-of-line stubs, this is the veneer of all stubs in vmlinux. Without them, it is what a
 * site on the dispatcher calls. It has stock's two names because the module loader uses those.
 */
_GLOBAL(ftrace_caller)
	.globl	ftrace_regs_caller
ftrace_regs_caller:
	test_flag
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	bne	poketrace_flag_is_not_set
	test_mmu
	load_stub_target
	bnectr
#else
	bne	poketrace_resume_function
#endif
	/* Falls through. */

/*
 * The dispatcher's entry is a trampoline with every feature, whose one callback is
 * poketrace_dispatch(). It is in the linear map, and so works with the MMU off.
 */
	.globl	poketrace_dispatcher
poketrace_dispatcher:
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
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	li	r3, 0
	std	r3, ORIG_GPR3(r1)
	std	r11, STUB_SLOT(r1)
	ld	r3, STUB_RESUME(r11)
#else
	mflr	r3
#endif
	std	r3, _NIP(r1)
	std	r3, RESUME_SLOT(r1)

	LOAD_PACA_TOC()
	addi	r3, r3, -4
	mr	r4, r0
	addi	r5, r1, REGS_AT
	bl	poketrace_dispatch
	nop

	ld	r12, _NIP(r1)
	ld	r0, RESUME_SLOT(r1)
	cmpd	r0, r12
	REST_GPRS(2, 10, r1)
	REST_GPRS(14, 31, r1)
	ld	r0, _LINK(r1)
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	ld	r11, STUB_SLOT(r1)
	mtlr	r11
	ld	r11, ORIG_GPR3(r1)
	addi	r1, r1, FRAME_BYTES
#else
	mtlr	r0
	mtctr	r12
	addi	r1, r1, FRAME_BYTES
	beqctr
#endif
	/* Falls through. */

/*
 * A trampoline ends here if a callback may have redirected the call or set a direct target. r0 is
 * the parent, r12 the function to run, and cr0.eq says that this is still the traced one. With
 * stubs, r11 is a direct target or zero, and LR points into the stub.
 */
	.globl	poketrace_divert
poketrace_divert:
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	cmpdi	cr1, r11, 0
	mtctr	r11
	bne	.Lredirected
	beqlr	cr1
	bctr
.Lredirected:
#endif
	/*
	 * Error injection sets nip to the parent, to skip the function. Return there directly,
	 * since it would never come back to livepatch_handler. The graph tracer may have replaced
	 * the parent before that or since, so compare with both the new and the saved address.
	 */
	mtlr	r0
	cmpd	r0, r12
	beqlr
	ld	r11, LR_SLOT(r1)
	cmpd	r11, r12
	beqlr
#if defined(CONFIG_LIVEPATCH_64) && defined(CONFIG_PPC_FTRACE_OUT_OF_LINE)
	bne	cr1, poketrace_redirect_direct
	mtlr	r12
#endif
	mtctr	r12
#ifdef CONFIG_LIVEPATCH_64
	/* Linux's handler saves the caller's TOC, and restores it after the new function. */
	b	livepatch_handler
#else
	bctr
#endif
_ASM_NOKPROBE_SYMBOL(ftrace_caller)
_ASM_NOKPROBE_SYMBOL(poketrace_dispatcher)
_ASM_NOKPROBE_SYMBOL(poketrace_divert)

#if defined(CONFIG_PPC_FTRACE_OUT_OF_LINE) && defined(CONFIG_LIVEPATCH_64)

/*
 * These are kept on the task's livepatch stack. A frame on the ordinary stack would move the
 * function's arguments that are passed there.
 */
#define KEPT_PARENT	-24
#define KEPT_TOC	-16
#define KEPT_FUNCTION	-8
#define KEPT_BYTES	24

/* Leaves the task in r12, and the top of its livepatch stack in r11. */
.macro find_kept
	ld	r12, PACA_THREAD_INFO(r13)
	ld	r11, TI_livepatch_sp(r12)
.endm

/*
 * For a call that has both a live patch and a direct target. Runs the target, in CTR, and has it
 * take the new function, in r12, for the traced one. A target finds the traced function through the
 * stub that it returns to, so it is called from .Lstub, which leads to the new function. The target
 * may also call that function itself, or return to the parent without running it.
 */
poketrace_redirect_direct:
	mtlr	r12
	find_kept
	/* Reserve the room before storing, or a patched call in an interrupt would overwrite it. */
	addi	r11, r11, KEPT_BYTES
	std	r11, TI_livepatch_sp(r12)
	mflr	r12
	std	r12, KEPT_FUNCTION(r11)
	std	r0, KEPT_PARENT(r11)
	std	r2, KEPT_TOC(r11)
	bl	.Lstub

	/*
	 * The unwinder reports a stack with this return address as unreliable. The new function may
	 * be yet to run, and no frame shows it, so livepatch must not switch the task.
	 */
	.globl	poketrace_redirect_return
poketrace_redirect_return:
	find_kept
	ld	r2, KEPT_TOC(r11)
	ld	r0, KEPT_PARENT(r11)
	addi	r11, r11, -KEPT_BYTES
	std	r11, TI_livepatch_sp(r12)
	mtlr	r0
	blr

.Lstub:
	mflr	r0
	bctrl
	mtlr	r0
	b	.Lfunction
.Lfunction:
	find_kept
	ld	r12, KEPT_FUNCTION(r11)
	mtctr	r12
	bctr
_ASM_NOKPROBE_SYMBOL(poketrace_redirect_direct)
_ASM_NOKPROBE_SYMBOL(poketrace_redirect_return)

#endif

/* In a large kernel, sites near the end of each text are out of ftrace_caller's reach. */
.macro far_caller name, where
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

	far_caller ftrace_tramp_text, .tramp.ftrace.text
	far_caller ftrace_tramp_init, .tramp.ftrace.init
