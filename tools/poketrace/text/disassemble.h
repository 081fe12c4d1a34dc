/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions as text, with their targets by name. */
#ifndef _POKETRACE_TOOL_DISASSEMBLE_H
#define _POKETRACE_TOOL_DISASSEMBLE_H

#include "arch.h"

/* Appends the first instruction of @code, and returns its length, which is at least one. */
size_t append_instruction(GString *text, const struct kernel *kernel, const struct code *code);

/* Appends the instructions that start in a poke's bytes, with @separator between them. */
void append_instructions(GString *text, const struct kernel *kernel, const struct code *code,
			 const char *separator);

/* Appends what the direct calls in @code end up in, each name once, with commas between them. */
void append_callees(GString *text, const struct kernel *kernel, const struct code *code);

/* The name of the code that a branch to @target ends up in. */
void append_destination(GString *text, const struct kernel *kernel, uint64_t target);

#endif /* _POKETRACE_TOOL_DISASSEMBLE_H */
