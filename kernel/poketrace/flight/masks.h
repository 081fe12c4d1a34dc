/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_MASKS_H
#define _POKETRACE_MASKS_H

#include "flight.h"

void poketrace_update_masks(struct poketrace_flight *flight);
void poketrace_wait_for_writers(struct poketrace_flight *flight);

#endif /* _POKETRACE_MASKS_H */
