// SPDX-License-Identifier: GPL-2.0
/*
 * The tracing core grows the snapshot buffer before a recorder starts, and shrinks it afterwards. A
 * resize normally waits for a worker on each CPU, which a real-time task can keep from running. The
 * buffer has no writer at those two times, so these hooks mark it as idle, and the ring buffer then
 * changes its pages from the calling CPU.
 */
#include "flight.h"

/* The buffer that is being resized with no writer, or NULL. It is set under trace_types_lock. */
static struct trace_buffer *idle_buffer;

/*
 * The snapshot buffer is about to grow. If it is allocated already, a trigger can swap it in for
 * writers at any time, so it is not idle. It needs no new pages then anyway.
 */
void poketrace_snapshot_comes(struct trace_array *tr)
{
	WRITE_ONCE(idle_buffer, tr->allocated_snapshot ? NULL : tr->snapshot_buffer.buffer);
}

/*
 * The snapshot buffer is about to shrink. Clearing ->allocated_snapshot stops triggers from
 * swapping it in for writers, and the caller then waits for RCU, and so for any swap under way.
 */
void poketrace_snapshot_goes(struct trace_array *tr)
{
	/*
	 * If a trigger still swaps the buffers, the one that gets resized is not the one marked
	 * here, and its resize takes the usual way.
	 */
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
