/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_READERS_H
#define _POKETRACE_READERS_H

#include "flight.h"

/* These are methods of struct tracer. */
void poketrace_flight_open(struct trace_iterator *iter);
void poketrace_flight_stopped(struct trace_array *tr);
ssize_t poketrace_flight_read(struct trace_iterator *iter, struct file *file, char __user *buf,
			      size_t count, loff_t *pos);
ssize_t poketrace_flight_splice(struct trace_iterator *iter, struct file *file, loff_t *pos,
				struct pipe_inode_info *pipe, size_t len, unsigned int flags);

#endif /* _POKETRACE_READERS_H */
