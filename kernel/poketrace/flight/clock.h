/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_CLOCK_H
#define _POKETRACE_CLOCK_H

#include "flight.h"

/* A linear map from cycles to a clock's time, between two moments at which both were read. */
struct poketrace_scale {
	struct poketrace_anchor from;
	struct poketrace_anchor to;
	u64 rate;
};

struct poketrace_anchor poketrace_anchor_now(poketrace_clock_t clock);
struct poketrace_scale poketrace_scale_between(struct poketrace_anchor from,
					       struct poketrace_anchor to);
u64 poketrace_scale_span(const struct poketrace_scale *scale, u64 cycles);
u64 poketrace_scale_time(const struct poketrace_scale *scale, u64 cycles);

#endif /* _POKETRACE_CLOCK_H */
