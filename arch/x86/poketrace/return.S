/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a function returns to if the graph tracer or a flight recorder has hooked its return.
 *
 * An interrupt can take a stack trace at any instruction here, and livepatch judges a task that
 * is preempted here. So the slot that the function returned through always leads to its caller:
 *
 *	at the first instruction	The slot is below %rsp, where an interrupt overwrites it.
 *					poketrace_unwind_return() needs only its address.
 *	then				It holds return_to_handler again, which an unwinder
 *					looks up on the task's ret_stack.
 *	before that frame is popped	poketrace_arch_unhook_return() stores the real address.
 */
#include <linux/linkage.h>
#include <asm/asm-offsets.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>
#include <asm/ptrace-abi.h>
#include <asm/unwind_hints.h>

#include "frame.h"

#define RETURN_SLOT	(PT_REGS_BYTES + FRAME_OFFSET)

	.section .text, "ax"

SYM_CODE_START(return_to_handler)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	pushq	$return_to_handler
	UNWIND_HINT_FUNC
#ifdef CONFIG_POKETRACE_FLIGHT
	/* This takes a recorder's frames, and comes back for those of fgraph. */
	jmp	poketrace_hooked_return
SYM_INNER_LABEL(poketrace_fgraph_return, SYM_L_GLOBAL)
	UNWIND_HINT_FUNC
#endif
	/* Only %rax and %rdx, the result, are live among the registers that a call may change. */
	movq	%rbp, %rsi
	FRAME_BEGIN
	subq	$PT_REGS_BYTES, %rsp

	/* The callbacks get the registers as they were after the function's return. */
	leaq	RETURN_SLOT + 8(%rsp), %rdi
	movq	%rdi, RSP(%rsp)
	movq	%rsi, RBP(%rsp)
	movq	%rdx, RDX(%rsp)
	movq	%rax, RAX(%rsp)
	movq	%rsp, %rdi
	call	ftrace_return_to_handler
	movq	%rax, RETURN_SLOT(%rsp)
	movq	RAX(%rsp), %rax
	movq	RDX(%rsp), %rdx
	addq	$PT_REGS_BYTES, %rsp
	FRAME_END

	/*
	 * The function's return has used up the CPU's prediction for its call. Without one more
	 * call, our return would take the next prediction, and all later ones would be wrong.
	 */
SYM_INNER_LABEL(poketrace_return_unpredicted, SYM_L_GLOBAL)
	CALL_DEPTH_ACCOUNT
	ANNOTATE_INTRA_FUNCTION_CALL
	call	.Lpredicted
	int3
.Lpredicted:
	popq	%rdi
	RET
SYM_CODE_END(return_to_handler)
