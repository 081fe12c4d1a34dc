/* SPDX-License-Identifier: GPL-2.0 */
/* The code that is not generated: the dispatcher's entry, stubs, and the graph return. */
#include <linux/cfi_types.h>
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

/*
 * What the compiler calls, and what a site on the dispatcher calls again. It is
 * a trampoline with every feature, whose one callback is poketrace_dispatch().
 */
SYM_FUNC_START(__fentry__)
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
	ANNOTATE_INTRA_FUNCTION_CALL
	call	.Lenter
	int3
.Lenter:
	movq	%r11, (%rsp)
	UNWIND_HINT_FUNC
	RET
SYM_FUNC_END(__fentry__)
STACK_FRAME_NON_STANDARD_FP(__fentry__)
EXPORT_SYMBOL(__fentry__)

SYM_TYPED_FUNC_START(ftrace_stub)
	RET
SYM_FUNC_END(ftrace_stub)

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
SYM_TYPED_FUNC_START(ftrace_stub_graph)
	RET
SYM_FUNC_END(ftrace_stub_graph)
#endif

/* A direct trampoline that does nothing, for the selftests. */
SYM_FUNC_START(ftrace_stub_direct_tramp)
	CALL_DEPTH_ACCOUNT
	RET
SYM_FUNC_END(ftrace_stub_direct_tramp)

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/* A traced function returns here. The slot that it returned through is just below %rsp. */
SYM_CODE_START(return_to_handler)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	/* With the slot back on the stack, an unwinder finds the real caller through it. */
	subq	$8, %rsp
	UNWIND_HINT_FUNC
	subq	$PT_REGS_BYTES, %rsp
	store	rax, RAX
	store	rdx, RDX
	store	rbp, RBP
	leaq	PT_REGS_BYTES + 8(%rsp), %rax
	store	rax, RSP

	movq	%rsp, %rdi
	call	ftrace_return_to_handler

	movq	%rax, %r11
	load	rax, RAX
	load	rdx, RDX
	addq	$PT_REGS_BYTES + 8, %rsp

	/* The caller has no ENDBR: return to it, from a call that feeds that return. */
	ANNOTATE_INTRA_FUNCTION_CALL
	call	.Lto_caller
	int3
.Lto_caller:
	movq	%r11, (%rsp)
	/* That call was not accounted, so call depth tracking must not see the return. */
	ALTERNATIVE __stringify(RET), __stringify(ANNOTATE_UNRET_SAFE; ret; int3), \
		    X86_FEATURE_CALL_DEPTH
SYM_CODE_END(return_to_handler)
#endif
