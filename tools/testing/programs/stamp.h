/* SPDX-License-Identifier: GPL-2.0 */
/* A stamp is two numbers, the magic one and the time, in loads of 16 bits each, lowest first. */
#ifndef _POKETRACE_TEST_STAMP_H
#define _POKETRACE_TEST_STAMP_H

#define STAMP_MAGIC		0x706f6b6574696d65
#define STAMP_LOADS		8

/* "mov $N, %ax" has this as its lower half, and "li r3, N" as its upper. */
#define STAMP_X86_OPCODE	0xb866
#define STAMP_POWERPC_OPCODE	0x3860

#endif /* _POKETRACE_TEST_STAMP_H */
