/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TRACERS_H
#define _POKETRACE_TRACERS_H

#include "flight.h"

/* Starts function_graph_flight in @tr, and keeps it there until poketrace_end_service(). */
struct poketrace_flight *poketrace_start_service(struct trace_array *tr,
						 const struct poketrace_service *service);
void poketrace_end_service(struct poketrace_flight *flight);

#endif /* _POKETRACE_TRACERS_H */
