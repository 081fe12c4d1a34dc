// SPDX-License-Identifier: GPL-2.0
/* ORC entries for generated code. */
#include "unwind.h"

/* From @offset on, @depth bytes lie below the return address. Offset zero starts afresh. */
void poketrace_unwind_from(struct poketrace_image *image, unsigned int offset, unsigned int depth)
{
	struct poketrace_arch_image *arch = &image->arch;
	unsigned int i = offset ? arch->nr_ranges : 0;

	if (WARN_ON_ONCE(i == POKETRACE_MAX_UNWIND_RANGES))
		return;
	arch->ranges[i].start = offset;
	arch->ranges[i].orc = (struct orc_entry) {
		.type = ORC_TYPE_CALL,
		.sp_reg = ORC_REG_SP,
		.sp_offset = depth + sizeof(long),
		.bp_reg = ORC_REG_UNDEFINED,
	};
	arch->nr_ranges = i + 1;
}

/* The unwinder keeps preemption off for as long as it uses the entry. */
struct orc_entry *poketrace_orc_find(unsigned long ip)
{
	struct poketrace_image *image = poketrace_image_at(ip);
	unsigned int i;

	if (!image)
		return NULL;
	for (i = image->arch.nr_ranges - 1; image->arch.ranges[i].start > ip - image->start; i--)
		;
	return &image->arch.ranges[i].orc;
}
