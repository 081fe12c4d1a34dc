/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_READERS_H
#define _POKETRACE_READERS_H

#include "flight.h"

void poketrace_feed_last_records(struct trace_array *tr);
void poketrace_keep_snapshot(struct poketrace_flight *flight);

#endif /* _POKETRACE_READERS_H */
