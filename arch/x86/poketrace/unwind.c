// SPDX-License-Identifier: GPL-2.0
/* What the ORC unwinder needs to get through generated code, and through hooked returns. */
#include <asm/unwind.h>

#include "unwind.h"

/*
 * Adds an ORC entry: from @offset in the trampoline on, @depth bytes of stack lie below the return
 * address. An @offset of zero drops the entries of the generator's earlier run.
 */
void poketrace_unwind_from(struct poketrace_image *image, unsigned int offset, unsigned int depth)
{
	struct poketrace_arch_image *arch = &image->arch;
	unsigned int i = offset ? arch->nr_ranges : 0;

	if (WARN_ON_ONCE(i == POKETRACE_MAX_UNWIND_RANGES))
		return;
	arch->ranges[i].start = offset;
	arch->ranges[i].orc = (struct orc_entry) {
		.type = ORC_TYPE_CALL,
		.sp_reg = ORC_REG_SP,
		.sp_offset = depth + sizeof(long),
		.bp_reg = ORC_REG_UNDEFINED,
		/*
		 * A redirected call resumes at the start of a function. Without this, the unwinder
		 * would look up the byte before that, as it does for a return address.
		 */
		.signal = true,
	};
	arch->nr_ranges = i + 1;
}

/*
 * The unwinder stays in an RCU read-side section while it uses the entry, which keeps that alive.
 */
struct orc_entry *poketrace_orc_find(unsigned long ip)
{
	struct poketrace_image *image = poketrace_image_at(ip);
	unsigned int i;

	if (!image)
		return NULL;
	for (i = image->arch.nr_ranges - 1; image->arch.ranges[i].start > ip - image->start; i--)
		;
	return &image->arch.ranges[i].orc;
}

#if defined(CONFIG_UNWINDER_ORC) && defined(CONFIG_FUNCTION_GRAPH_TRACER)
/*
 * Unwinds @state from the first instruction of return_to_handler to the real caller. No ORC entry
 * could do that, because the return address is not on the stack then. Returns false if ORC is to
 * take this step.
 */
bool poketrace_unwind_return(struct unwind_state *state)
{
	unsigned long *slot = (unsigned long *)state->sp - 1;
	unsigned long ip;

	if (state->ip != (unsigned long)return_to_handler ||
	    (state->regs && user_mode(state->regs)))
		return false;
	ip = unwind_recover_ret_addr(state, state->ip, slot);
	/*
	 * If the caller was not found, have ORC look up this very instruction and not the one
	 * before. It is marked as undefined, so the unwind ends as unreliable.
	 */
	state->signal = ip == state->ip;
	if (state->signal)
		return false;
	state->ip = ip;
	state->regs = NULL;
	state->prev_regs = NULL;
	return true;
}
#endif
