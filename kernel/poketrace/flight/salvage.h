/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_SALVAGE_H
#define _POKETRACE_SALVAGE_H

#include "ring.h"

/**
 * struct poketrace_wreck - what is left of a ring after a reset
 * @blocks: may hold anything
 * @nr_blocks: how many they are
 * @cpu: whose they were
 * @text: where their boot had _stext
 * @nr_damaged: goes up for each block that is left out, though later or earlier ones are sound
 */
struct poketrace_wreck {
	const void *blocks;
	unsigned int nr_blocks;
	unsigned int cpu;
	u64 text;
	unsigned long nr_damaged;
};

int poketrace_salvage(struct poketrace_wreck *wreck, struct poketrace_part *part);

#endif /* _POKETRACE_SALVAGE_H */
