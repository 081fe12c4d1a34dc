/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ENTRY_H
#define _POKETRACE_ENTRY_H

#define VENEER_BYTES	64
#define KERNEL_VENEERS	4096

/* Where the two data words of an out-of-line stub are, from the return address of its call. */
#define STUB_RESUME	-24
#define STUB_TARGET	-16

#ifndef __ASSEMBLER__
extern u32 poketrace_kernel_veneers[];
extern const u32 poketrace_module_veneer[];
void poketrace_dispatcher(void);
void poketrace_resume_function(void);
void poketrace_divert(void);
#endif

#endif /* _POKETRACE_ENTRY_H */
