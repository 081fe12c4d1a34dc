/* SPDX-License-Identifier: GPL-2.0 */
/* What the flight recorder's C code needs to know of x86 and of its fast path. */
#ifndef _ASM_X86_POKETRACE_RECORDER_H
#define _ASM_X86_POKETRACE_RECORDER_H

#include <asm/cpu_entry_area.h>
#include <asm/tsc.h>

/* The clock is read again after about a millisecond, before a slewing clock drifts far from it. */
#define POKETRACE_STAMP_BITS		22
#define POKETRACE_ARCH_ORDERS_STORES	true
/* All of the kernel's code is in the top 2 GB. */
#define POKETRACE_ARCH_NEAR		0xffffffff00000000UL
#define POKETRACE_STUB_BYTES		32
/* The fields of struct poketrace_paging that describe an entry of a page table. */
#define POKETRACE_ARCH_PAGING \
	.table_mask = PTE_PFN_MASK, .page_mask = PTE_PFN_MASK, .present = _PAGE_PRESENT, \
	.leaf = _PAGE_PSE

DECLARE_PER_CPU_ALIGNED(struct poketrace_writer [POKETRACE_SLOTS], poketrace_writers);

static __always_inline struct poketrace_writer *poketrace_arch_own_writers(void)
{
	return *raw_cpu_ptr(&poketrace_writers);
}

static inline struct poketrace_writer *poketrace_arch_writers(int cpu)
{
	return per_cpu(poketrace_writers, cpu);
}

static inline u64 poketrace_arch_cycles_per_second(void)
{
	return tsc_khz * 1000ULL;
}

/* The fast path compares this with the same bits of the counter. */
static __always_inline u64 poketrace_arch_window(u64 cycles)
{
	return cycles >> POKETRACE_STAMP_BITS;
}

static inline unsigned long poketrace_arch_far_base(unsigned long code)
{
	return 0;
}

/* Makes the word that stands for @addr in a short cell, or returns false if there is none. */
static __always_inline bool poketrace_arch_narrow(unsigned long addr, unsigned long far, u32 *word)
{
	*word = addr;
	return addr == (s32)addr;
}

static __always_inline unsigned long poketrace_arch_resume_address(const struct pt_regs *regs)
{
	return regs->ip;
}

static __always_inline void poketrace_arch_resume_at(struct pt_regs *regs, unsigned long addr)
{
	const unsigned long frame = (unsigned long)regs;

	/*
	 * Without FRED, an NMI of the kernel returns through a copy of its frame, just above @regs.
	 * A nested NMI can divert that copy to repeat the handler, which then copies ours again.
	 */
	if (!cpu_feature_enabled(X86_FEATURE_FRED) && frame >= __this_cpu_ist_bottom_va(NMI) &&
	    frame < __this_cpu_ist_top_va(NMI))
		raw_cmpxchg_local((unsigned long *)(regs + 1), regs->ip, addr);
	regs->ip = addr;
}

/* Returns what a site is to call, for one of poketrace_entries. */
unsigned long poketrace_arch_flight_entry(const char *entry);

/* Writes the stub for the site at @ip to @buf. The stub will run at @addr. */
void poketrace_arch_generate_stub(void *buf, unsigned long addr, unsigned long ip);
bool poketrace_arch_wants_stubs(void);

#endif /* _ASM_X86_POKETRACE_RECORDER_H */
