// SPDX-License-Identifier: GPL-2.0
/* From cycles to the time of a trace clock, by interpolating between readings of both. */
#include <linux/math64.h>
#include <linux/timex.h>

#include "clock.h"

#define RATE_SHIFT	48

/* Reads the cycle counter and @clock together. This works in an NMI, as every trace clock does. */
struct poketrace_anchor poketrace_anchor_now(poketrace_clock_t clock)
{
	struct poketrace_anchor now;
	unsigned long flags;

	raw_local_irq_save(flags);
	now.cycles = get_cycles();
	now.time = clock();
	now.cycles += (get_cycles() - now.cycles) / 2;
	raw_local_irq_restore(flags);
	return now;
}

/*
 * If the counter or the clock has gone backwards, as it can across a suspend, the scale maps every
 * count of cycles to the time of @to.
 */
struct poketrace_scale poketrace_scale_between(struct poketrace_anchor from,
					       struct poketrace_anchor to)
{
	u64 cycles = to.cycles - from.cycles, time = to.time - from.time;

	/* The last test keeps the rate from overflowing 64 bits. */
	if (to.cycles <= from.cycles || to.time < from.time || time >> (64 - RATE_SHIFT) >= cycles)
		return (struct poketrace_scale) { to, to };
	return (struct poketrace_scale) {
		from, to, mul_u64_u64_div_u64(time, BIT_ULL(RATE_SHIFT), cycles)
	};
}

u64 poketrace_scale_span(const struct poketrace_scale *scale, u64 cycles)
{
	return mul_u64_u64_shr(cycles, scale->rate, RATE_SHIFT);
}

u64 poketrace_scale_time(const struct poketrace_scale *scale, u64 cycles)
{
	cycles = clamp(cycles, scale->from.cycles, scale->to.cycles);
	return scale->from.time + poketrace_scale_span(scale, cycles - scale->from.cycles);
}
