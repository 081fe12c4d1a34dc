// SPDX-License-Identifier: GPL-2.0
/* The start of perf's call chain, where the link register need not name the caller. */
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/poketrace_arch.h>
#include <linux/uaccess.h>

#include "entry.h"
#include "insn.h"

/* If @link is what a site's call, or its stub's, left there: the address after that site. */
static unsigned long resume_address(unsigned long link)
{
	struct {
		unsigned long resume, target;
		u32 mflr, bl, mtlr;
	} stub;

	if (!IS_ENABLED(CONFIG_PPC_FTRACE_OUT_OF_LINE))
		stub.resume = link;
	else if (copy_from_kernel_nofault(&stub, (void *)link + STUB_RESUME, sizeof(stub)) ||
		 stub.mflr != PPC_RAW_MFLR(_R0) || stub.mtlr != PPC_RAW_MTLR(_R0))
		return 0;
	link = stub.resume - MCOUNT_INSN_SIZE;
	return ftrace_location_range(link, link) ? stub.resume : 0;
}

/* Zero at the end of the stack. */
static unsigned long __no_sanitize_address frame_above(unsigned long frame)
{
	unsigned long above = frame ? *(unsigned long *)frame : 0;

	return validate_sp(above, current) ? above : 0;
}

static bool is_hook(unsigned long addr)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return addr == (unsigned long)return_to_handler;
#else
	return false;
#endif
}

/* A hooked return is known by the frame of the function's caller. */
static unsigned long unhooked(unsigned long addr, unsigned long frame)
{
	int first = 0;

	return ftrace_graph_ret_addr(current, &first, addr, (unsigned long *)frame);
}

/* Is @frame that of the function which @parent returns to, and none of a trampoline's two? */
static bool __no_sanitize_address is_parents(unsigned long frame, unsigned long parent)
{
	if (is_hook(parent))
		return unhooked(parent, frame) != parent;
	/* A trampoline saves the parent's address before it builds its frames. */
	for (int i = 0; i < 2 && (frame = frame_above(frame)); i++) {
		if (((unsigned long *)frame)[STACK_FRAME_LR_SAVE] == parent)
			return false;
	}
	return true;
}

/*
 * Returns what is to stand for the link register of @regs, whose stack pointer is valid.
 * Between a site and a trampoline's frames, it first adds the traced function to @entry.
 */
unsigned long poketrace_callchain_link(struct perf_callchain_entry_ctx *entry, struct pt_regs *regs)
{
	unsigned long link = regs->link, frame = regs->gpr[1];
	unsigned long resume = kernel_text_address(link) ? resume_address(link) : 0;

	/* There the parent's address is in r0. BPF's images have other uses for that. */
	if (resume && regs->gpr[0] != link && is_parents(frame, regs->gpr[0]) &&
	    !is_bpf_text_address(regs->nip)) {
		perf_callchain_store(entry, resume);
		link = regs->gpr[0];
	}
	/* After a tail call, a return probe is about to return to the hook of the earlier call. */
	if (is_hook(regs->nip))
		link = regs->nip;
	/* The function may have built a frame of its own by now. */
	return unhooked(unhooked(link, frame), frame_above(frame));
}
