// SPDX-License-Identifier: GPL-2.0
#include "histogram.h"

void widen_histogram(struct histogram *histogram, unsigned int bucket)
{
	const unsigned int low = bucket - bucket % STEPS;
	const unsigned int first = histogram->nr ? MIN(histogram->first, low) : low;
	const unsigned int end = MAX(histogram->end, low + STEPS);
	uint64_t *buckets = g_new0(uint64_t, end - first);

	for (unsigned int i = histogram->first; i < histogram->end; i++)
		buckets[i - first] = histogram->buckets[i - histogram->first];
	g_free(histogram->buckets);
	histogram->buckets = buckets;
	histogram->first = first;
	histogram->end = end;
}

static unsigned int shift_of(unsigned int bucket)
{
	return MAX(bucket / STEPS, 1) - 1;
}

uint64_t bucket_start(unsigned int bucket)
{
	return (uint64_t)(bucket - shift_of(bucket) * STEPS) << shift_of(bucket);
}

uint64_t percentile(const struct histogram *histogram, unsigned int percent)
{
	const uint64_t rank = (histogram->nr * percent + 99) / 100;
	uint64_t seen = 0;

	for (unsigned int i = histogram->first; i < histogram->end && rank < histogram->nr; i++) {
		uint64_t middle = bucket_start(i) + (1ULL << shift_of(i)) / 2;

		seen += histogram->buckets[i - histogram->first];
		if (seen >= rank)
			return CLAMP(middle, histogram->shortest, histogram->longest);
	}
	return histogram->longest;
}
