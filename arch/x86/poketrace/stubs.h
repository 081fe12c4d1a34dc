/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ARCH_STUBS_H
#define _POKETRACE_ARCH_STUBS_H

/* Where a stub has the address at which its function resumes, and its call of that address. */
#define STUB_RESUME_AT	3
#define STUB_CALL_AT	21

extern const u8 poketrace_accounting_bytes;
void poketrace_stub_enter(void);
void poketrace_stub_return(void);

#endif /* _POKETRACE_ARCH_STUBS_H */
