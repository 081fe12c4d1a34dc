// SPDX-License-Identifier: GPL-2.0
/*
 * Decides when flight records are converted to events: as a trace file is opened, and periodically
 * while a pipe is open.
 */
#include <linux/workqueue.h>

#include "convert.h"
#include "readers.h"

#define PIPE_PERIOD	DIV_ROUND_UP(HZ, 50)

static void feed_pipes(struct work_struct *work);
static DECLARE_DELAYED_WORK(feed_work, feed_pipes);

/* Converts the records of @cpu, or returns false if @tr has no recorder. */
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

/*
 * Writers of flight records wake nobody, so this polls while an instance has a pipe open. The
 * tracing core counts those in ->trace_ref.
 */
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
	/*
	 * Only ftrace_dump() and kdb open the trace with interrupts off, after a crash or for
	 * SysRq. They cannot sleep, so they need the conversion that takes no mutex.
	 */
	if (irqs_disabled()) {
		poketrace_convert_for_dump(iter->tr);
		iter->array_buffer = &iter->tr->snapshot_buffer;
	} else {
		iter->array_buffer = buffer_for_reader(iter->tr, iter->cpu_file);
	}
}

/*
 * The tracing core calls this when 0 is written to tracing_on. A pipe's reader takes that as the
 * end of the trace, so convert the last records and wake it.
 */
void poketrace_flight_stopped(struct trace_array *tr)
{
	if (!tr->trace_ref)
		return;
	convert(tr, RING_BUFFER_ALL_CPUS);
	ring_buffer_wake_waiters(tr->snapshot_buffer.buffer, RING_BUFFER_ALL_CPUS);
}

/*
 * A read of trace_pipe gives end-of-file when tracing is off and the buffer is empty. Convert
 * first, or the last records would never be read.
 */
static void convert_the_rest(struct trace_iterator *iter)
{
	if (!tracer_tracing_is_on(iter->tr) && trace_empty(iter))
		poketrace_flight_buffer(iter->tr, iter->cpu_file);
}

/* This and poketrace_flight_splice() return zero, which has the tracing core do the reading. */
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
