/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions that <asm/ppc-opcode.h> has no name for. */
#ifndef _POKETRACE_INSN_H
#define _POKETRACE_INSN_H

#include <asm/ppc-opcode.h>

#define RAW_BL(offset)	(PPC_RAW_BRANCH(offset) | 1)
#define RAW_BEQ(offset)	(0x41820000 | ((offset) & 0xfffc))
#define RAW_BNE(offset)	(0x40820000 | ((offset) & 0xfffc))
#define RAW_BGT(offset)	(0x41810000 | ((offset) & 0xfffc))
#define RAW_BEQLR	0x4d820020
#define RAW_BEQCTR	0x4d820420
#define RAW_BNECTR	0x4c820420
/* "and.", which sets cr0. */
#define RAW_AND_DOT(a, s, b)	(PPC_RAW_AND(a, s, b) | 1)
#define RAW_ANDC(a, s, b)	(0x7c000078 | ___PPC_RA(a) | ___PPC_RS(s) | ___PPC_RB(b))
#define RAW_LDUX(t, a, b)	(0x7c00006a | ___PPC_RT(t) | ___PPC_RA(a) | ___PPC_RB(b))
#define RAW_STDUX(s, a, b)	(0x7c00016a | ___PPC_RS(s) | ___PPC_RA(a) | ___PPC_RB(b))
/* "mtmsrd s,1", which leaves the other bits alone. */
#define RAW_MTMSRD_EE_RI(s)	(0x7c010164 | ___PPC_RS(s))
#define RAW_MFCR(t)	(0x7c000026 | ___PPC_RT(t))
#define RAW_MFMSR(t)	(0x7c0000a6 | ___PPC_RT(t))

#endif /* _POKETRACE_INSN_H */
