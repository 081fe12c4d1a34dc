/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_PERF_DELIVER_H
#define _POKETRACE_PERF_DELIVER_H

#include "../journal.h"

struct perf_event;

bool poketrace_event_asks_for(const struct perf_event *event,
			      const struct poketrace_record *record);
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes);
void poketrace_deliver(const struct poketrace_record *record, void *event);

#endif /* _POKETRACE_PERF_DELIVER_H */
