/* SPDX-License-Identifier: GPL-2.0 */
/* Counts durations in a fixed amount of memory. Each power of two has 32 buckets. */
#ifndef _POKETRACE_TOOL_HISTOGRAM_H
#define _POKETRACE_TOOL_HISTOGRAM_H

#include <glib.h>
#include <stdint.h>

#define STEP_BITS	5
#define STEPS		(1 << STEP_BITS)

/* All zeros is an empty one. It has the buckets from @first to before @end, and grows. */
struct histogram {
	uint64_t nr;
	uint64_t shortest;
	uint64_t longest;
	unsigned int first;
	unsigned int end;
	uint64_t *buckets;
};

void widen_histogram(struct histogram *histogram, unsigned int bucket);

static inline void add_to_histogram(struct histogram *histogram, uint64_t duration)
{
	const unsigned int shift = 63 - STEP_BITS - __builtin_clzll(duration | STEPS);
	const unsigned int bucket = shift * STEPS + (duration >> shift);

	if (G_UNLIKELY(bucket < histogram->first || bucket >= histogram->end))
		widen_histogram(histogram, bucket);
	histogram->buckets[bucket - histogram->first]++;
	histogram->shortest = histogram->nr++ ? MIN(histogram->shortest, duration) : duration;
	histogram->longest = MAX(histogram->longest, duration);
}

/* The shortest duration that goes into @bucket. */
uint64_t bucket_start(unsigned int bucket);
/* The duration that @percent of all do not exceed, to within 1.6%. */
uint64_t percentile(const struct histogram *histogram, unsigned int percent);

#endif /* _POKETRACE_TOOL_HISTOGRAM_H */
