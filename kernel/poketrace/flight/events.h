/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_EVENTS_H
#define _POKETRACE_EVENTS_H

#include "flight.h"

/* No event that a record becomes is longer. */
#define POKETRACE_LONGEST_EVENT	(40 + POKETRACE_MAX_ARGS * sizeof(long))

size_t poketrace_make_event(void *event, const struct poketrace_decoder *record, bool is_return,
			    const struct poketrace_last_boot *boot);

#endif /* _POKETRACE_EVENTS_H */
