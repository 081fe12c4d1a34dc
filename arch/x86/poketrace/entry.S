/* SPDX-License-Identifier: GPL-2.0 */
/* The dispatcher's entry. */
#include <linux/export.h>
#include <linux/linkage.h>
#include <asm/asm-offsets.h>
#include <asm/nospec-branch.h>
#include <asm/ptrace-abi.h>
#include <asm/segment.h>
#include <asm/unwind_hints.h>

#include "frame.h"

	.section .text, "ax"

.macro store reg, slot
	movq	%\reg, \slot(%rsp)
.endm

.macro load reg, slot
	movq	\slot(%rsp), %\reg
.endm

.macro each_register do
	\do rax, RAX
	\do rcx, RCX
	\do rdx, RDX
	\do rbx, RBX
	\do rbp, RBP
	\do rsi, RSI
	\do rdi, RDI
	\do r8, R8
	\do r9, R9
	\do r10, R10
	\do r11, R11
	\do r12, R12
	\do r13, R13
	\do r14, R14
	\do r15, R15
.endm

/* From here on, @depth bytes lie below the resume address. unwind.c says what signal is for. */
.macro stack_depth depth
	UNWIND_HINT type=UNWIND_HINT_TYPE_CALL sp_reg=ORC_REG_SP sp_offset=\depth+8 signal=1
.endm

/*
 * The compiler's sites call this until they are turned into NOPs, and a site on the dispatcher
 * calls it again. It is a trampoline with every feature, whose one callback is
 * poketrace_dispatch().
 */
SYM_CODE_START(__fentry__)
	stack_depth 0
	ANNOTATE_NOENDBR
	CALL_DEPTH_ACCOUNT
	cmpb	$0, poketrace_dispatcher_ready(%rip)
	je	.Lresume

	subq	$FRAME_BYTES, %rsp
	each_register store
	pushfq
	popq	%rax
	store	rax, EFLAGS
	movq	$__KERNEL_CS, CS(%rsp)
	movq	$__KERNEL_DS, SS(%rsp)
	movq	$0, ORIG_RAX(%rsp)
	leaq	PARENT_SLOT(%rsp), %rax
	store	rax, RSP
	load	rdi, RESUME_SLOT
	store	rdi, RIP
	load	rsi, PARENT_SLOT
#ifdef CONFIG_FRAME_POINTER
	store	rbp, SPARE_BP
	store	rsi, PARENT_COPY
	store	rbp, OUTER_BP
	store	rdi, RESUME_COPY
	leaq	OUTER_BP(%rsp), %rax
	store	rax, INNER_BP
	leaq	INNER_BP(%rsp), %rbp
#endif

	subq	$5, %rdi
	movq	%rsp, %rdx
	call	poketrace_dispatch

	load	rax, RIP
	store	rax, RESUME_SLOT
	pushq	EFLAGS(%rsp)
	popfq
	each_register load
	load	r11, ORIG_RAX
	addq	$FRAME_BYTES, %rsp
	testq	%r11, %r11
	jnz	.Ldirect
.Lresume:
	RET

	/* See enter_direct() in generate.c. */
.Ldirect:
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_JMP
	btsq	$63, %r11
	jc	.Lcall
	movq	%r11, (%rsp)
	stack_depth 8
	RET
.Lcall:
#endif
	ANNOTATE_INTRA_FUNCTION_CALL
	call	.Lenter
	int3
.Lenter:
	movq	%r11, (%rsp)
	RET
SYM_CODE_END(__fentry__)
EXPORT_SYMBOL(__fentry__)
