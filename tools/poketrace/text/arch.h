/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the machines that a recording can be of. */
#ifndef _POKETRACE_TOOL_ARCH_H
#define _POKETRACE_TOOL_ARCH_H

#include "kernel.h"

/* The bytes of one poke, old or new. */
struct code {
	uint64_t addr;
	const uint8_t *bytes;
	size_t len;
};

/**
 * struct arch - one architecture
 * @name: as uname -m has it
 * @elf_machine: for ELF headers
 * @elf_flags: likewise
 * @page_size: the largest that a kernel has
 * @alignment: of instructions
 * @passing_byte: what starts an instruction while it is being changed, or zero
 * @is_nop: whether the code is one NOP
 * @is_call: whether it is one direct call
 * @is_pointer: whether it is no instruction, but the address that a stub calls
 * @is_kprobe: whether it is a breakpoint, or has to do with the slot of an optimised kprobe
 * @branch_name: optional; the mnemonic, if it starts with a branch that has only a target
 * @target: where it leads if it is one direct branch or such a pointer, or else zero
 * @destination: where a branch to @target ends up after any stub, or zero for a return
 * @site_of: the site that a pointer belongs to, or zero
 * @kind: what a poke in the text of vmlinux or of a module is
 */
struct arch {
	const char *name;
	uint16_t elf_machine;
	uint32_t elf_flags;
	uint32_t page_size;
	uint32_t alignment;
	uint8_t passing_byte;
	bool (*is_nop)(const struct code *code);
	bool (*is_call)(const struct code *code);
	bool (*is_pointer)(const struct code *code);
	bool (*is_kprobe)(const struct kernel *kernel, const struct code *code);
	const char *(*branch_name)(const struct code *code);
	uint64_t (*target)(const struct code *code);
	uint64_t (*destination)(const struct kernel *kernel, uint64_t target);
	uint64_t (*site_of)(const struct kernel *kernel, uint64_t pointer);
	enum kind (*kind)(const struct kernel *kernel, const struct place *place,
			  const struct code *old, const struct code *new);
};

extern const struct arch x86_64, ppc64le;

#endif /* _POKETRACE_TOOL_ARCH_H */
