/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CONVERT_H
#define _POKETRACE_CONVERT_H

#include "flight.h"

/*
 * poketrace_convert() and poketrace_discard() need poketrace_flight_lock, and take
 * RING_BUFFER_ALL_CPUS for @cpu too. poketrace_convert_for_dump() needs no lock.
 */
void poketrace_convert(struct poketrace_flight *flight, int cpu);
void poketrace_convert_for_dump(struct trace_array *tr);
void poketrace_discard(struct poketrace_flight *flight, int cpu);

#endif /* _POKETRACE_CONVERT_H */
