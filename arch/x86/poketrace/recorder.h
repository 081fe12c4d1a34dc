/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_X86_RECORDER_H
#define _POKETRACE_X86_RECORDER_H

#include "emit.h"

void poketrace_emit_recorder(struct emitter *e, const struct poketrace_recorder *recorder);

#endif /* _POKETRACE_X86_RECORDER_H */
