/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_OPTIONS_H
#define _POKETRACE_OPTIONS_H

#include "flight.h"

#ifndef poketrace_trace_flags_t
#define poketrace_trace_flags_t u64
#endif

enum poketrace_refusal {
	POKETRACE_REFUSE_NOT_RECORDED,
	POKETRACE_REFUSE_SELECTION,
	POKETRACE_REFUSE_SLEEP,
	POKETRACE_REFUSE_NO_OVERWRITE,
	POKETRACE_REFUSE_CLOCK,
	POKETRACE_REFUSE_TOO_MANY,
	POKETRACE_REFUSE_MEMORY,
};

void poketrace_flight_log(struct trace_array *tr, const char *what, enum poketrace_refusal cause);
struct tracer_flags *poketrace_flight_flags(struct trace_array *tr, bool is_graph);
int poketrace_flight_check_options(struct trace_array *tr, bool is_graph);

/* These are the ->flag_changed() and ->update_thresh() of struct tracer. */
int poketrace_flight_flag_changed(struct trace_array *tr, poketrace_trace_flags_t mask, int set);
int poketrace_flight_thresh_changed(struct trace_array *tr);

#endif /* _POKETRACE_OPTIONS_H */
