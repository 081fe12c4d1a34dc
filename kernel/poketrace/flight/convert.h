/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CONVERT_H
#define _POKETRACE_CONVERT_H

#include "flight.h"

/* All but the dump need poketrace_flight_lock. @cpu may be RING_BUFFER_ALL_CPUS. */
void poketrace_convert(struct poketrace_flight *flight, int cpu);
void poketrace_convert_for_dump(struct trace_array *tr);
void poketrace_discard(struct poketrace_flight *flight, int cpu);

#endif /* _POKETRACE_CONVERT_H */
