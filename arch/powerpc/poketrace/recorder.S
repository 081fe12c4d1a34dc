/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder's fast path; <linux/poketrace_recorder.h> has the rules. A site that has no
 * other client arrives at its slot's own entry, as it would at a trampoline: r0 is the parent, and
 * only r11, r12, CTR and the volatile CR fields are free. Other sites come to a callback.
 *
 * The writers lie in the PACA. Nothing here uses r2 before the slow path, since that may be the TOC
 * of a module. Registers that are borrowed wait below the stack pointer, which interrupts respect.
 */
#include <linux/poketrace_recorder.h>
#include <asm/asm-offsets.h>
#include <asm/ppc_asm.h>

#include "entry.h"
#include "frame.h"
#include "offsets.h"

#define WRITER(field)	(PACA_WRITERS + WRITER_##field)

	.section .rodata.poketrace_sections, "a"
	.balign	2
	.globl	poketrace_sections
poketrace_sections:
	.section .rodata.poketrace_entries, "a"
	.balign	2
	.globl	poketrace_entries
poketrace_entries:
	.text

/* See struct poketrace_section. */
.macro restartable start, end, instead, drops_frame=0
	.pushsection .rodata.poketrace_sections, "a"
	.short	\start - .Ltext, \end - .Ltext, \instead - .Ltext, \drops_frame
	.popsection
.endm

.macro slot_entry
	.balign	32
	.pushsection .rodata.poketrace_entries, "a"
	.short	.Lentry\@ - .Ltext
	.popsection
.Lentry\@:
.endm

.macro find_resume to
	mflr	\to
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	ld	\to, STUB_RESUME(\to)
#endif
.endm

/* Goes on with the traced function, which is to return to r0. */
.macro resume
#ifdef CONFIG_PPC_FTRACE_OUT_OF_LINE
	blr
#else
	mflr	r12
	mtctr	r12
	mtlr	r0
	bctr
#endif
.endm

/* Goes on if \block, the gate of the writer at \at(\base), has room for a timed cell. */
.macro test_gate at, base, block, used, otherwise
	ld	\block, WRITER(GATE) + \at(\base)
	lhz	\used, 0(\block)
	cmplwi	\used, POKETRACE_FAST_LIMIT
	bgt	\otherwise
.endm

/* After test_gate has failed: goes on if the block has room for a cell without a stamp. */
.macro test_untimed used, otherwise
	xori	\used, \used, POKETRACE_FILL_UNTIMED
	cmplwi	\used, POKETRACE_FAST_LIMIT
	bgt	\otherwise
.endm

/* After test_untimed has failed: sets cr0.eq if nothing is to be recorded. */
.macro test_off used
	cmplwi	\used, POKETRACE_FILL_OFF - POKETRACE_FILL_UNTIMED
.endm

.macro test_window at, base, stamp, scratch, otherwise
	ld	\scratch, WRITER(WINDOW) + \at(\base)
	cmpld	\stamp, \scratch
	bge	\otherwise
.endm

/* Leaves the writer's block in \block, and in \fill the word that commits the cell. */
.macro prepare_commit at, base, block, fill, bytes
	ld	\block, WRITER(BLOCK) + \at(\base)
	lwz	\fill, 0(\block)
	addis	\fill, \fill, POKETRACE_FILL_ONE_RECORD >> 16
	addi	\fill, \fill, \bytes
.endm

/* Sets cr0.eq if \addr lies in the first 2 GB, with vmlinux. */
.macro test_near scratch, addr
	rldicl.	\scratch, \addr, 33, 35
.endm

/* Stores \addr at \to, as poketrace_arch_narrow() would. The writer is at r7, and r8 is used. */
.macro store_address addr, to, otherwise
	test_near r8, \addr
	stw	\addr, \to
	beq	.Lnear\@
	ld	r8, WRITER(FAR)(r7)
	subf	r8, r8, \addr
	ori	r8, r8, 1
	stw	r8, \to
	srdi.	r8, r8, 31
	bne	\otherwise
.Lnear\@:
.endm

.macro borrow
	std	r7, -32(r1)
	std	r8, -24(r1)
	std	r9, -16(r1)
	std	r10, -8(r1)
.endm

.macro give_back
	ld	r7, -32(r1)
	ld	r8, -24(r1)
	ld	r9, -16(r1)
	ld	r10, -8(r1)
.endm

.macro store_near_addresses otherwise
	add	r11, r11, r12
	find_resume r12
	stw	r12, 0(r11)
	stw	r0, 4(r11)
	or	r12, r12, r0
	test_near r12, r12
	bne	\otherwise
.endm

/* function_flight, from a site. This does only what it can do without borrowing a register. */
.macro function_entry at
	slot_entry
1:	test_gate \at, r13, r11, r12, 3f
	store_near_addresses 6f
	MFTB(r12)
	stw	r12, 8(r11)
	test_window \at, r13, r12, r11, 6f
	prepare_commit \at, r13, r11, r12, POKETRACE_FUNCTION_BYTES
	stw	r12, 0(r11)
2:	resume

3:	test_untimed r12, 5f
	store_near_addresses 6f
	prepare_commit \at, r13, r11, r12, POKETRACE_FUNCTION_BYTES
	stw	r12, 0(r11)
4:	resume

5:	test_off r12
	beq	4b
6:	li	r12, \at
	b	.Lfunction_from_site
	restartable 1b, 2b, 6b
	restartable 3b, 4b, 6b
.endm

/*
 * The next macros take the writer's offset in r12, the address at which the function resumes in
 * r11, and its parent in r0. They use r7 to r10, and go on with the macro \done.
 */
.macro store_function start, done, slowly
	store_address r11, 0(r9), \slowly
	store_address r0, 4(r9), \slowly
	prepare_commit 0, r7, r8, r9, POKETRACE_FUNCTION_BYTES
	stw	r9, 0(r8)
.Lcommitted\@:
	restartable \start, .Lcommitted\@, \slowly
	\done
.endm

.macro function_call done, off, slowly
1:	add	r7, r13, r12
	test_gate 0, r7, r8, r9, 2f
	add	r9, r8, r9
	MFTB(r10)
	test_window 0, r7, r10, r8, \slowly
	stw	r10, 8(r9)
	store_function 1b, \done, \slowly

2:	test_untimed r9, 3f
	add	r9, r8, r9
	store_function 2b, \done, \slowly

3:	test_off r9
	beq	\off
	b	\slowly
.endm

/* The cell is at r9, and its stamp in r10. The macro \store_sp fills in retp. */
.macro push_call start, store_sp, done, slowly
	stw	r10, 0(r9)
	store_address r11, 4(r9), \slowly
	ld	r8, WRITER(ORIGIN)(r7)
	add	r10, r10, r8
	ld	r8, PACACURRENT(r13)
	lwz	r9, TASK_TOP(r8)
	cmplwi	r9, LAST_CALL
	bgt	\slowly
	ld	r8, TASK_RET_STACK(r8)
	sldi	r9, r9, 3
	add	r8, r8, r9
	std	r10, CALL_ENTERED(r8)
	std	r11, CALL_FUNC(r8)
	std	r0, CALL_RET(r8)
	\store_sp
	ld	r10, WRITER(MARK)(r7)
	std	r10, CALL_MARK(r8)
	ld	r8, PACACURRENT(r13)
	srdi	r9, r9, 3
	addi	r9, r9, CALL_WORDS
	ld	r10, WRITER(BLOCK)(r7)
	stw	r9, TASK_TOP(r8)
.Lpushed\@:
	lwz	r9, 0(r10)
	addis	r9, r9, POKETRACE_FILL_ONE_RECORD >> 16
	addi	r9, r9, POKETRACE_CALL_BYTES
	stw	r9, 0(r10)
.Lcommitted\@:
	restartable \start, .Lpushed\@, \slowly
	restartable .Lpushed\@, .Lcommitted\@, \slowly, 1
	/*
	 * The task may have moved since, but this field is the same on every CPU that has it set.
	 */
	ld	r0, WRITER(HOOK)(r7)
	\done
.endm

.macro graph_call store_sp, done, off, slowly
1:	add	r7, r13, r12
	test_gate 0, r7, r8, r9, 2f
	add	r9, r8, r9
	MFTB(r10)
	test_window 0, r7, r10, r8, \slowly
	clrldi	r10, r10, 64 - STAMP_BITS
	push_call 1b, \store_sp, \done, \slowly

2:	test_untimed r9, 3f
	add	r9, r8, r9
	li	r10, 0
	push_call 2b, \store_sp, \done, \slowly

3:	test_off r9
	beq	\off
	b	\slowly
.endm

.macro give_back_and_resume
	give_back
	resume
.endm

.macro store_own_sp
	std	r1, CALL_RETP(r8)
.endm

	.balign	32
	.globl	poketrace_flight_text
poketrace_flight_text:
.Ltext:
	.irp	slot, 0, 1, 2, 3, 4, 5, 6, 7
	function_entry (\slot * POKETRACE_WRITER_BYTES)
	.endr
	.irp	slot, 8, 9, 10, 11, 12, 13, 14, 15
	slot_entry
	li	r12, \slot * POKETRACE_WRITER_BYTES
	b	.Lgraph_from_site
	.endr

.Lfunction_from_site:
	borrow
	find_resume r11
	function_call give_back_and_resume, .Lsite_off, .Lsite_slowly

.Lgraph_from_site:
	borrow
	find_resume r11
	graph_call store_own_sp, give_back_and_resume, .Lsite_off, .Lsite_slowly

.Lsite_off:
	give_back_and_resume

/* Builds the frames of frame.h, with only those registers that the slow path may change or read. */
.Lsite_slowly:
	give_back
	std	r0, LR_SLOT(r1)
	stdu	r1, -OUTER_BYTES(r1)
	stdu	r1, -INNER_BYTES(r1)
	SAVE_GPRS(2, 10, r1)
	addi	r3, r1, FRAME_BYTES
	std	r3, GPR1(r1)
	mflr	r3
	std	r3, STUB_SLOT(r1)
	std	r11, RESUME_SLOT(r1)
	LOAD_PACA_TOC()
	mr	r3, r11
	mr	r4, r0
	mr	r5, r12
	addi	r6, r1, REGS_AT
	bl	poketrace_flight_call
	nop
	ld	r0, PARENT_SLOT(r1)
	cmpwi	r3, 0
	beq	1f
	LOAD_REG_ADDR(r3, return_to_handler)
	mr	r0, r3
1:	ld	r3, STUB_SLOT(r1)
	mtlr	r3
	REST_GPRS(2, 10, r1)
	addi	r1, r1, FRAME_BYTES
	resume
_ASM_NOKPROBE_SYMBOL(poketrace_flight_text)

.macro just_return
	blr
.endm

/* A callback keeps its arguments, so that it can pass them on to the slow path. */
_GLOBAL(poketrace_function_callback)
	lwz	r12, OPS_WRITER_AT(r5)
	addi	r11, r3, 4
	mr	r0, r4
	/* The slow path can find the real caller behind the hook. */
	add	r7, r13, r12
	ld	r7, WRITER(HOOK)(r7)
	cmpd	r7, r0
	beq	.Lcallback_slowly
	function_call just_return, .Lcallback_off, .Lcallback_slowly
_ASM_NOKPROBE_SYMBOL(poketrace_function_callback)

.macro store_traced_sp
	ld	r10, REGS_SP(r6)
	std	r10, CALL_RETP(r8)
.endm

.macro hook_and_return
	std	r0, REGS_LINK(r6)
	blr
.endm

_GLOBAL(poketrace_graph_callback)
	lwz	r12, OPS_WRITER_AT(r5)
	addi	r11, r3, 4
	ld	r0, REGS_LINK(r6)
	graph_call store_traced_sp, hook_and_return, .Lcallback_off, .Lcallback_slowly
.Lcallback_off:
	blr
.Lcallback_slowly:
	b	poketrace_flight_callback
_ASM_NOKPROBE_SYMBOL(poketrace_graph_callback)

/*
 * The function's own return has used up the CPU's prediction for its call. So this goes on through
 * CTR, and leaves the predictions for the callers' returns alone.
 */
.macro pop_call start
	stwux	r9, r10, r8
	std	r3, 4(r10)
	prepare_commit 0, r7, r8, r9, POKETRACE_RETURN_BYTES
	addi	r10, r6, -CALL_WORDS
	stw	r9, 0(r8)
.Lcommitted\@:
	stw	r10, TASK_TOP(r5)
.Lpopped\@:
	bctr
	restartable \start, .Lcommitted\@, .Lreturn_slowly
	restartable .Lcommitted\@, .Lpopped\@, .Lpopped\@, 1
.endm

/*
 * Where a function returns to if its return is hooked, with its result in r3 and r4. A frame is a
 * recorder's if its top word has the sign bit. The others go to Linux's routine, which a hook has
 * renamed.
 */
_GLOBAL(return_to_handler)
	ld	r5, PACACURRENT(r13)
	lwz	r6, TASK_TOP(r5)
	ld	r7, TASK_RET_STACK(r5)
	sldi	r8, r6, 3
	add	r8, r8, r7
	ld	r12, -8(r8)
	cmpdi	r12, 0
	bge	4f
	/* Put the real address back first, or for a moment no unwinder could find the caller. */
	ld	r0, CALL_RET - CALL_BYTES(r8)
	std	r0, LR_SLOT(r1)
	mtlr	r0
	mtctr	r0
	srwi	r12, r12, POKETRACE_MARK_WRITER_AT * 8
1:	add	r7, r13, r12
	lwz	r8, WRITER(FLOOR)(r7)
	cmplw	r6, r8
	ble	.Lreturn_slowly
	test_gate 0, r7, r8, r10, 2f
	MFTB(r9)
	test_window 0, r7, r9, r11, .Lreturn_slowly
	clrldi	r9, r9, 64 - STAMP_BITS
	oris	r9, r9, POKETRACE_STAMP_RETURNS >> 16
	pop_call 1b

2:	test_untimed r10, .Lreturn_slowly
	lis	r9, POKETRACE_STAMP_RETURNS >> 16
	pop_call 2b

.Lreturn_slowly:
	stdu	r1, -(STACK_FRAME_MIN_SIZE + 16)(r1)
	std	r2, TOC_SLOT(r1)
	std	r3, STACK_FRAME_MIN_SIZE(r1)
	std	r4, STACK_FRAME_MIN_SIZE + 8(r1)
	LOAD_PACA_TOC()
	bl	poketrace_flight_return
	nop
	ld	r2, TOC_SLOT(r1)
	ld	r3, STACK_FRAME_MIN_SIZE(r1)
	ld	r4, STACK_FRAME_MIN_SIZE + 8(r1)
	ld	r0, STACK_FRAME_MIN_SIZE + 16 + LR_SLOT(r1)
	mtlr	r0
	mtctr	r0
	addi	r1, r1, STACK_FRAME_MIN_SIZE + 16
	bctr

4:	b	poketrace_fgraph_return
_ASM_NOKPROBE_SYMBOL(return_to_handler)

_GLOBAL(poketrace_arch_commit)
1:	ld	r9, 0(r3)
	lhz	r9, 0(r9)
	cmplwi	r9, POKETRACE_FILL_BUSY
	bne	4f
	li	r9, 0
2:	lwzx	r10, r5, r9
	stwx	r10, r4, r9
	addi	r9, r9, 4
	cmpld	r9, r6
	blt	2b
	/* Pairs with the acquire in head_of(): a reader that sees a new head sees all before it. */
	lwsync
	std	r8, 0(r7)
3:	li	r3, 1
	blr
4:	li	r3, 0
	blr
	restartable 1b, 3b, 1b
_ASM_NOKPROBE_SYMBOL(poketrace_arch_commit)

	.globl	poketrace_flight_text_end
poketrace_flight_text_end:

	.section .rodata.poketrace_sections, "a"
	.globl	poketrace_sections_end
poketrace_sections_end:
