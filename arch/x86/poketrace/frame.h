/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack inside a trampoline or the dispatcher:
 *
 *	PARENT_SLOT	return address into the caller
 *	RESUME_SLOT	site + 5
 *	SPARE_BP	the caller's %rbp, as the frame-pointer unwinder expects
 *	PARENT_COPY	the first slot again		\ the frame that the traced
 *	OUTER_BP	the caller's %rbp		/ function has yet to build
 *	RESUME_COPY	the second slot again		\ the trampoline's own
 *	INNER_BP	address of OUTER_BP		/ frame
 *	0		struct pt_regs
 *
 * Without frame pointers, the only one of the five middle slots in use is PARENT_COPY. A trampoline
 * with several callbacks passes that to each, because the graph tracer overwrites PARENT_SLOT.
 */
#ifndef _POKETRACE_FRAME_H
#define _POKETRACE_FRAME_H

#define PT_REGS_BYTES	168
#define INNER_BP	(PT_REGS_BYTES + 0)
#define RESUME_COPY	(PT_REGS_BYTES + 8)
#define OUTER_BP	(PT_REGS_BYTES + 16)
#define PARENT_COPY	(PT_REGS_BYTES + 24)
#define SPARE_BP	(PT_REGS_BYTES + 32)
#define FRAME_BYTES	(PT_REGS_BYTES + 40)
#define RESUME_SLOT	FRAME_BYTES
#define PARENT_SLOT	(FRAME_BYTES + 8)

#ifndef __ASSEMBLER__
/* Until this is set, early in boot, __fentry__ returns at once. */
extern bool poketrace_dispatcher_ready;
#endif

#endif /* _POKETRACE_FRAME_H */
