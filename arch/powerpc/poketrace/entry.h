/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_ENTRY_H
#define _POKETRACE_ENTRY_H

#define VENEER_BYTES	64
#define KERNEL_VENEERS	4096

#ifndef __ASSEMBLY__
extern u32 poketrace_kernel_veneers[];
void poketrace_redirect(void);
void poketrace_sync_context(void);
#endif

#endif /* _POKETRACE_ENTRY_H */
