/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_GATE_H
#define _POKETRACE_GATE_H

#include "flight.h"

void poketrace_update_gates(struct poketrace_flight *flight);
void poketrace_wait_for_gates(struct poketrace_flight *flight);

#endif /* _POKETRACE_GATE_H */
