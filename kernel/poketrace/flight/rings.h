/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RINGS_H
#define _POKETRACE_RINGS_H

#include "flight.h"

int poketrace_open_rings(struct poketrace_flight *flight, struct trace_array *tr);
void poketrace_close_rings(struct poketrace_flight *flight);
int poketrace_rings_follow_cpus(void);

#endif /* _POKETRACE_RINGS_H */
