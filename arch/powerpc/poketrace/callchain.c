// SPDX-License-Identifier: GPL-2.0
/*
 * Corrects the start of perf's call chains. perf takes the caller from the link register, which is
 * wrong on the way into a trampoline and while a return is hooked.
 */
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/poketrace_arch.h>
#include <linux/uaccess.h>

#include "entry.h"
#include "insn.h"

/*
 * If @link is the return address of a site's call, or of the call in a site's stub, returns the
 * address after that site. Otherwise returns zero.
 */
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

/* Returns the next frame up the stack, or zero at the end. */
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

/*
 * Returns the real return address if @addr is return_to_handler, and otherwise @addr. The ret_stack
 * identifies a hooked return by @frame, the stack frame of the function's caller.
 */
static unsigned long unhooked(unsigned long addr, unsigned long frame)
{
	int first = 0;

	return ftrace_graph_ret_addr(current, &first, addr, (unsigned long *)frame);
}

/*
 * Is @frame the frame of the function that @parent returns to? It is not if a trampoline has
 * already built one of its two frames.
 */
static bool __no_sanitize_address is_parents(unsigned long frame, unsigned long parent)
{
	if (is_hook(parent))
		return unhooked(parent, frame) != parent;
	/*
	 * A trampoline saves the parent's address before it builds its frames. So if one of the
	 * next two frames has that address, @frame is the trampoline's.
	 */
	for (int i = 0; i < 2 && (frame = frame_above(frame)); i++) {
		if (((unsigned long *)frame)[STACK_FRAME_LR_SAVE] == parent)
			return false;
	}
	return true;
}

/*
 * Returns the address that perf is to use in place of the link register of @regs, whose stack
 * pointer must be valid. If the sample fell after a site but before the trampoline had built its
 * frames, this first adds the traced function to @entry.
 */
unsigned long poketrace_callchain_link(struct perf_callchain_entry_ctx *entry, struct pt_regs *regs)
{
	unsigned long link = regs->link, frame = regs->gpr[1];
	unsigned long resume = kernel_text_address(link) ? resume_address(link) : 0;

	/* At that point the parent's address is in r0, except in a BPF image, which reuses r0. */
	if (resume && regs->gpr[0] != link && is_parents(frame, regs->gpr[0]) &&
	    !is_bpf_text_address(regs->nip)) {
		perf_callchain_store(entry, resume);
		link = regs->gpr[0];
	}
	/*
	 * After a tail call, a return probe can be about to return to the hook of the earlier call.
	 * The real caller is then the one behind that hook.
	 */
	if (is_hook(regs->nip))
		link = regs->nip;
	/* The function may have built a frame of its own by now. */
	return unhooked(unhooked(link, frame), frame_above(frame));
}
