/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_POWERPC_RECORDER_H
#define _POKETRACE_POWERPC_RECORDER_H

#include "emit.h"

struct recorder_literals {
	struct poketrace_ring __percpu *rings;
	unsigned long mark;
	unsigned long return_handler;
};

/*
 * @literals is the offset in the trampoline at which the caller stores the result of
 * poketrace_recorder_literals().
 */
void poketrace_emit_recorder(struct emitter *e, const struct poketrace_recorder *recorder,
			     unsigned int literals);
struct recorder_literals poketrace_recorder_literals(const struct poketrace_recorder *recorder);

#endif /* _POKETRACE_POWERPC_RECORDER_H */
