// SPDX-License-Identifier: GPL-2.0
/*
 * The tracing core grows the snapshot buffer before a recorder starts, and shrinks it afterwards.
 * It has no writer then, so its pages can be changed without waiting for each CPU's worker.
 */
#include "flight.h"

/* Set under trace_types_lock. */
static struct trace_buffer *idle_buffer;

/* A snapshot that is allocated already can be swapped in at any time, but needs no new pages. */
void poketrace_snapshot_comes(struct trace_array *tr)
{
	WRITE_ONCE(idle_buffer, tr->allocated_snapshot ? NULL : tr->snapshot_buffer.buffer);
}

/* The caller waits for RCU next. After that, no trigger can swap the buffer in for writers. */
void poketrace_snapshot_goes(struct trace_array *tr)
{
	/* If one does so meanwhile, the other buffer is the one that gets resized. */
	WRITE_ONCE(idle_buffer, tr->snapshot_buffer.buffer);
	WRITE_ONCE(tr->allocated_snapshot, false);
}

void poketrace_snapshot_is_resized(void)
{
	WRITE_ONCE(idle_buffer, NULL);
}

bool poketrace_buffer_is_idle(struct trace_buffer *buffer)
{
	return buffer == READ_ONCE(idle_buffer);
}
