/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PARTS_H
#define _POKETRACE_PARTS_H

#include "ring.h"

int poketrace_parts_create(struct poketrace_flight *flight);
void poketrace_parts_destroy(struct poketrace_flight *flight);
int poketrace_parts_fit(struct poketrace_flight *flight, enum poketrace_side first);
int poketrace_parts_follow_cpus(void);
struct poketrace_ring_end poketrace_part_end(struct poketrace_part *part, enum poketrace_side side);

#endif /* _POKETRACE_PARTS_H */
