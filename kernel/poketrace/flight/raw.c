// SPDX-License-Identifier: GPL-2.0
/*
 * per_cpu/cpuN/flight_raw and flight_snapshot_raw: the blocks of a ring, as they are. Reading
 * consumes nothing. It starts at the oldest block, and gives end-of-file once after the newest, so
 * that cat ends. A further read goes on with that block, if it has grown, and with the later ones.
 */
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "pace.h"
#include "parts.h"

#define BATCH	16

/**
 * struct raw_reader - an open file
 * @lock: covers the rest
 * @side: which ring
 * @cpu: whose ring
 * @next_block: the number of the next block to copy
 * @seen: the end of the ring when the last block was copied
 * @is_at_end: that was the newest block, and end-of-file has not been given for it
 * @taken: how many bytes of @bytes have been read
 * @size: how many it has
 * @bytes: blocks on their way. The user's memory can fault, so it is not written under a lock that
 *	CPU hotplug needs.
 */
struct raw_reader {
	struct mutex lock;
	enum poketrace_side side;
	int cpu;
	u64 next_block;
	struct poketrace_ring_end seen;
	bool is_at_end;
	loff_t taken;
	size_t size;
	u8 bytes[BATCH * POKETRACE_BLOCK_BYTES] __aligned(SMP_CACHE_BYTES);
};

static int open_side(struct inode *inode, struct file *file, enum poketrace_side side)
{
	struct raw_reader *reader;
	int err = tracing_check_open_get_tr(inode->i_private);

	if (err)
		return err;
	reader = kvzalloc_obj(*reader);
	if (!reader) {
		trace_array_put(inode->i_private);
		return -ENOMEM;
	}
	mutex_init(&reader->lock);
	reader->side = side;
	/* The tracing core keeps the CPU of a file here, plus one. */
	reader->cpu = (long)inode->i_cdev - 1;
	file->private_data = reader;
	return nonseekable_open(inode, file);
}

static int open_live(struct inode *inode, struct file *file)
{
	return open_side(inode, file, POKETRACE_LIVE);
}

static int open_snapshot(struct inode *inode, struct file *file)
{
	return open_side(inode, file, POKETRACE_SNAPSHOT);
}

static int release(struct inode *inode, struct file *file)
{
	kvfree(file->private_data);
	trace_array_put(inode->i_private);
	return 0;
}

static void copy_blocks(struct raw_reader *reader, const struct poketrace_ring *ring, int cpu)
{
	const struct poketrace_ring_end end = poketrace_ring_end(ring);

	if (end.id != reader->seen.id)
		reader->next_block = 0;
	else if (end.fill == reader->seen.fill && reader->next_block == end.head)
		return;
	poketrace_ring_settle(cpu);
	while (reader->size < sizeof(reader->bytes) && !reader->is_at_end) {
		reader->next_block = max(reader->next_block,
					 poketrace_ring_oldest(ring, READ_ONCE(ring->head)));
		if (reader->next_block > end.head)
			break;
		if (!poketrace_ring_read(ring, &end, reader->next_block,
					 (void *)reader->bytes + reader->size))
			continue;
		reader->size += POKETRACE_BLOCK_BYTES;
		reader->is_at_end = reader->next_block == end.head;
		reader->next_block += !reader->is_at_end;
	}
	reader->seen.id = end.id;
	reader->seen.fill = reader->is_at_end ? end.fill : 0;
}

static int refill(struct raw_reader *reader, struct trace_array *tr)
{
	struct poketrace_flight *flight;
	struct poketrace_ring *ring;

	reader->taken = 0;
	reader->size = 0;
	if (reader->is_at_end) {
		reader->is_at_end = false;
		return 0;
	}
	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_to_read(tr);
	if (!flight)
		return -ENODEV;
	ring = READ_ONCE(per_cpu_ptr(flight->parts, reader->cpu)->rings[reader->side]);
	if (!ring)
		return 0;
	copy_blocks(reader, ring, reader->cpu);
	if (flight->service.is_paced && reader->side == POKETRACE_LIVE)
		poketrace_pace_reader(flight, ring, reader->cpu, reader->next_block);
	return 0;
}

/* Only a paced recorder wakes its readers, so any other's file always counts as readable. */
static __poll_t poll_raw(struct file *file, poll_table *table)
{
	struct raw_reader *reader = file->private_data;
	const struct poketrace_ring *ring;
	struct poketrace_flight *flight;

	poll_wait(file, &poketrace_raw_readers, table);
	guard(mutex)(&reader->lock);
	guard(mutex)(&poketrace_flight_lock);
	flight = poketrace_flight_of(file_inode(file)->i_private);
	if (!flight || !flight->service.is_paced)
		return EPOLLIN | EPOLLRDNORM;
	ring = READ_ONCE(per_cpu_ptr(flight->parts, reader->cpu)->rings[POKETRACE_LIVE]);
	if (!ring || !poketrace_ring_is_filling(ring, reader->next_block))
		return 0;
	return EPOLLIN | EPOLLRDNORM;
}

static ssize_t read_raw(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct raw_reader *reader = file->private_data;
	int err = 0;

	guard(mutex)(&reader->lock);
	if (count && reader->taken == reader->size)
		err = refill(reader, file_inode(file)->i_private);
	return err ?: simple_read_from_buffer(buf, count, &reader->taken, reader->bytes,
					      reader->size);
}

const struct file_operations poketrace_flight_raw_fops = {
	.open = open_live,
	.read = read_raw,
	.poll = poll_raw,
	.release = release,
};

const struct file_operations poketrace_snapshot_raw_fops = {
	.open = open_snapshot,
	.read = read_raw,
	.release = release,
};
