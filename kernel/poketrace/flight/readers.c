// SPDX-License-Identifier: GPL-2.0
/* When records are converted: as a file is opened, and all the time while a pipe is open. */
#include <linux/workqueue.h>

#include "convert.h"
#include "readers.h"

#define PIPE_PERIOD	DIV_ROUND_UP(HZ, 50)

static void feed_pipes(struct work_struct *work);
static DECLARE_DELAYED_WORK(feed_work, feed_pipes);

/* Whether @tr has a recorder. */
static bool convert(struct trace_array *tr, int cpu)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);

	lockdep_assert_held(&trace_types_lock);
	if (!flight)
		return false;
	guard(mutex)(&poketrace_flight_lock);
	poketrace_convert(flight, cpu);
	return true;
}

static void feed_pipes_soon(void)
{
	queue_delayed_work(system_dfl_wq, &feed_work, PIPE_PERIOD);
}

/* A writer wakes nobody, so this polls. The tracing core counts open pipes in ->trace_ref. */
static void feed_pipes(struct work_struct *work)
{
	struct poketrace_flight *flight;

	guard(mutex)(&trace_types_lock);
	poketrace_for_each_flight(flight) {
		if (flight->tr && flight->tr->trace_ref) {
			convert(flight->tr, RING_BUFFER_ALL_CPUS);
			feed_pipes_soon();
		}
	}
}

static struct array_buffer *buffer_for_reader(struct trace_array *tr, int cpu)
{
	if (!convert(tr, cpu))
		return &tr->array_buffer;
	feed_pipes_soon();
	return &tr->snapshot_buffer;
}

/* The buffer that a reader of @tr is to use, brought up to date for @cpu. */
struct array_buffer *poketrace_flight_buffer(struct trace_array *tr, int cpu)
{
	if (!poketrace_flight_of(tr))
		return &tr->array_buffer;
	guard(mutex)(&trace_types_lock);
	return buffer_for_reader(tr, cpu);
}

void poketrace_flight_open(struct trace_iterator *iter)
{
	/* Only a dump comes here so, after a crash or for SysRq or kdb. */
	if (irqs_disabled()) {
		poketrace_convert_for_dump(iter->tr);
		iter->array_buffer = &iter->tr->snapshot_buffer;
	} else {
		iter->array_buffer = buffer_for_reader(iter->tr, iter->cpu_file);
	}
}

/* After a 0 for tracing_on, which tells a pipe's reader that it can have all there is. */
void poketrace_flight_stopped(struct trace_array *tr)
{
	if (!tr->trace_ref)
		return;
	convert(tr, RING_BUFFER_ALL_CPUS);
	ring_buffer_wake_waiters(tr->snapshot_buffer.buffer, RING_BUFFER_ALL_CPUS);
}

/* trace_pipe ends when tracing is off and the buffer empty, so nothing may be left behind. */
static void convert_the_rest(struct trace_iterator *iter)
{
	if (!tracer_tracing_is_on(iter->tr) && trace_empty(iter))
		poketrace_flight_buffer(iter->tr, iter->cpu_file);
}

/* Zero, from this and the next, leaves the reading to the tracing core. */
ssize_t poketrace_flight_read(struct trace_iterator *iter, struct file *file, char __user *buf,
			      size_t count, loff_t *pos)
{
	convert_the_rest(iter);
	return 0;
}

ssize_t poketrace_flight_splice(struct trace_iterator *iter, struct file *file, loff_t *pos,
				struct pipe_inode_info *pipe, size_t len, unsigned int flags)
{
	convert_the_rest(iter);
	return 0;
}
