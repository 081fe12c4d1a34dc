// SPDX-License-Identifier: GPL-2.0
/*
 * Damages the memory that reserve_mem= has named "trace". Write "START END STEP BYTES" to "noise",
 * and BYTES of noise go to every STEP bytes from START up to END. The noise is the same each time.
 */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/prandom.h>

#include "pt_target.h"

static int scribble(const char *text, const struct kernel_param *param)
{
	unsigned long at, end, step, bytes;
	phys_addr_t start, size;
	struct rnd_state noise;

	if (!reserve_mem_find_by_name("trace", &start, &size) ||
	    sscanf(text, "%lu %lu %lu %lu", &at, &end, &step, &bytes) != 4 || end > size || !step)
		return -EINVAL;
	prandom_seed_state(&noise, at);
	for (; at + bytes <= end; at += step)
		prandom_bytes_state(&noise, phys_to_virt(start + at), bytes);
	return 0;
}
pt_command(noise, scribble);

MODULE_DESCRIPTION("poketrace test: damage to a persistent instance");
MODULE_LICENSE("GPL");
