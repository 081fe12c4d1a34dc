// SPDX-License-Identifier: GPL-2.0
/*
 * A hooked return is mispredicted twice, because the CPU has seen no call that matches it. That
 * would be half of the graph recorder's cost. So a site of vmlinux jumps to a stub of its own,
 * which really calls the rest of the function, and every return has its call:
 *
 *	site:	jmp	stub		stub:	mov	$resume, %r11
 *	resume:	...				call	poketrace_stub_enter
 *		ret				test	%al, %al
 *						jz	resume		it is not recorded
 *						pop	%rax		its frame has the address
 *						call	resume
 *						jmp	poketrace_stub_return
 *
 * The function finds its arguments on the stack where they were. To an unwinder, an address in a
 * stub is one more way to spell return_to_handler.
 */
#include <linux/poketrace_recorder.h>

#include "emit.h"
#include "stubs.h"

DEFINE_PER_CPU_ALIGNED(struct poketrace_writer [POKETRACE_SLOTS], poketrace_writers);

unsigned long poketrace_arch_flight_entry(const char *entry)
{
	/* recorder.S has the accounting for call depth tracking just before each entry. */
	return (unsigned long)entry -
	       (cpu_feature_enabled(X86_FEATURE_CALL_DEPTH) ? poketrace_accounting_bytes : 0);
}

/*
 * Call depth tracking would have to count a stub's two calls, and makes every return slow anyway.
 */
bool poketrace_arch_wants_stubs(void)
{
	return !cpu_feature_enabled(X86_FEATURE_CALL_DEPTH);
}

void poketrace_arch_generate_stub(void *buf, unsigned long addr, unsigned long ip)
{
	struct poketrace_image place = { .start = addr };
	struct emitter e = { .image = &place, .buf = buf };
	const unsigned long resume = ip + MCOUNT_INSN_SIZE;

	emit_mov_imm(&e, R11, resume);
	emit_branch(&e, CALL_INSN_OPCODE, (unsigned long)poketrace_stub_enter);
	emit_test_al(&e);
	emit_branch_if(&e, JZ_SHORT, resume);
	emit_pop(&e, AX);
	WARN_ON_ONCE(e.len != STUB_CALL_AT);
	emit_branch(&e, CALL_INSN_OPCODE, resume);
	emit_branch(&e, JMP32_INSN_OPCODE, (unsigned long)poketrace_stub_return);
	emit_int3(&e);
}
