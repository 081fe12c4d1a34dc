/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack inside a trampoline or the dispatcher, from the top:
 *
 *	the caller's frame		its LR slot has the parent
 *	a frame for the function	its LR slot has site + 4
 *	our own frame			the ABI's header, pt_regs, then the slots below
 */
#ifndef _POKETRACE_FRAME_H
#define _POKETRACE_FRAME_H

#include <asm/ptrace.h>

#define OUTER_BYTES	STACK_FRAME_MIN_SIZE
#define TOC_SLOT	24
#define LR_SLOT		16
#define REGS_AT		STACK_INT_FRAME_REGS
#ifdef __ASSEMBLER__
#define REGS_END	SWITCH_FRAME_SIZE
#else
#define REGS_END	STACK_SWITCH_FRAME_SIZE
#endif
/* These slots hold the site, the trampoline's own address, and the return address into a stub. */
#define IP_SLOT		REGS_END
#define BASE_SLOT	(IP_SLOT + 8)
#define STUB_SLOT	(IP_SLOT + 16)
/* The link of count.c's list: the frame of the enclosing traced call, or NULL. */
#define OUTER_CALL_SLOT	(IP_SLOT + 24)
#define INNER_BYTES	(IP_SLOT + 32)
#define FRAME_BYTES	(INNER_BYTES + OUTER_BYTES)
#define RESUME_SLOT	(INNER_BYTES + LR_SLOT)
#define PARENT_SLOT	(FRAME_BYTES + LR_SLOT)

#endif /* _POKETRACE_FRAME_H */
