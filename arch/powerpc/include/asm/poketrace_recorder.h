/* SPDX-License-Identifier: GPL-2.0 */
/* What the flight recorder's C code needs to know of powerpc and of its fast path. */
#ifndef _ASM_POWERPC_POKETRACE_RECORDER_H
#define _ASM_POWERPC_POKETRACE_RECORDER_H

#include <linux/sizes.h>
#include <asm/paca.h>
#include <asm/time.h>

/* The clock is read again after a millisecond, before a slewing clock drifts far from it. */
#define POKETRACE_STAMP_BITS		19
#define POKETRACE_ARCH_ORDERS_STORES	false
#define POKETRACE_ARCH_NEAR		PAGE_OFFSET
/* The fields of struct poketrace_paging that describe an entry, with radix and with hash. */
#define POKETRACE_ARCH_PAGING \
	.table_mask = ~PMD_MASKED_BITS, .page_mask = PTE_RPN_MASK, .present = _PAGE_PRESENT, \
	.leaf = _PAGE_PTE, .is_big_endian = true

static __always_inline struct poketrace_writer *poketrace_arch_own_writers(void)
{
	return (void *)local_paca->poketrace_writers;
}

static inline struct poketrace_writer *poketrace_arch_writers(int cpu)
{
	return (void *)paca_ptrs[cpu]->poketrace_writers;
}

static inline u64 poketrace_arch_cycles_per_second(void)
{
	return ppc_tb_freq;
}

/* The fast path works until the timebase reaches this. */
static __always_inline u64 poketrace_arch_window(u64 cycles)
{
	return round_down(cycles, BIT(POKETRACE_STAMP_BITS)) + BIT(POKETRACE_STAMP_BITS);
}

/* Modules can be anywhere in vmalloc space, but tend to be near other @code that is there. */
static inline unsigned long poketrace_arch_far_base(unsigned long code)
{
	return max(code, VMALLOC_START + SZ_512M) - SZ_512M;
}

/* Makes the word that stands for @addr in a short cell, or returns false if there is none. */
static __always_inline bool poketrace_arch_narrow(unsigned long addr, unsigned long far, u32 *word)
{
	bool is_near = addr - POKETRACE_ARCH_NEAR < SZ_2G;

	*word = is_near ? addr : (addr - far) | 1;
	return is_near || addr - far < SZ_2G;
}

static __always_inline unsigned long poketrace_arch_resume_address(const struct pt_regs *regs)
{
	return regs->nip;
}

static __always_inline void poketrace_arch_resume_at(struct pt_regs *regs, unsigned long addr)
{
	regs_set_return_ip(regs, addr);
}

/* Returns what a veneer is to jump to, for one of poketrace_entries. */
static inline unsigned long poketrace_arch_flight_entry(const char *entry)
{
	return (unsigned long)entry;
}

#endif /* _ASM_POWERPC_POKETRACE_RECORDER_H */
