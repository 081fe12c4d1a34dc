// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <tracefs/tracefs.h>
#include <unistd.h>

#include "common/output.h"
#include "rings.h"

/* After this many reads of one ring, the other CPUs get their turn. */
#define READS_IN_A_TURN	32

static char *file_of(unsigned int cpu, bool of_snapshot)
{
	return g_strdup_printf("per_cpu/cpu%u/flight_%sraw", cpu, of_snapshot ? "snapshot_" : "");
}

unsigned int count_cpus(const struct session *session)
{
	for (unsigned int cpu = 0;; cpu++) {
		g_autofree char *file = file_of(cpu, false);

		if (!tracefs_file_exists(session->instance, file))
			return cpu;
	}
}

void open_ring(struct ring *ring, const struct session *session, unsigned int cpu, bool of_snapshot)
{
	g_autofree char *file = file_of(cpu, of_snapshot);

	*ring = (struct ring) { tracefs_instance_file_open(session->instance, file, O_RDONLY) };
	if (ring->fd < 0)
		fail("cannot open the instance's %s: %s", file, g_strerror(errno));
}

static size_t read_blocks(const struct ring *ring, union block *blocks, size_t nr)
{
	ssize_t size = read(ring->fd, blocks, nr * sizeof(*blocks));

	if (size < 0)
		fail("cannot read the recorder's ring: %s", g_strerror(errno));
	return size / sizeof(*blocks);
}

static uint64_t time_of(const union block *block)
{
	struct poketrace_decoder decoder;
	enum poketrace_block_fault fault = poketrace_decoder_start(&decoder, &block->header);

	if (fault)
		fail("the kernel's rings have format version %u, and this program reads version %u",
		     block->header.version, POKETRACE_RING_VERSION);
	return poketrace_decode(&decoder) < POKETRACE_DECODED_END ? decoder.time : 0;
}

/* A ring's first block has the number 1. */
static uint64_t time_if_overwritten(const union block *oldest)
{
	const uint64_t time = time_of(oldest);

	return oldest->header.number > 1 ? time : 0;
}

static void count_gaps(struct ring *ring, struct writer *writer, const union block *blocks,
		       size_t nr)
{
	for (size_t i = 1; i < nr; i++) {
		const struct poketrace_block *before = &blocks[i - 1].header;

		writer->summary.has_gaps |= blocks[i].header.number != before->number + 1;
		ring->nr_lost += blocks[i].header.first - poketrace_block_end(before);
	}
}

bool copy_ring(struct ring *ring, struct writer *writer, uint64_t since)
{
	static union block room[1 + BLOCKS_AT_ONCE];

	for (int turn = 0; turn < READS_IN_A_TURN; turn++) {
		union block *blocks = room + 1;
		size_t nr = read_blocks(ring, blocks, BLOCKS_AT_ONCE);

		if (!nr)
			return false;
		if (!ring->has_last) {
			ring->began = time_if_overwritten(blocks);
			ring->nr_lost = blocks->header.first;
		} else if (ring->last.header.number != blocks->header.number) {
			*--blocks = ring->last;
			nr++;
		}
		count_gaps(ring, writer, blocks, nr);
		ring->last = blocks[--nr];
		ring->has_last = true;
		for (; since && nr && time_of(&blocks[1]) && time_of(&blocks[1]) < since; nr--)
			blocks++;
		write_blocks(writer, blocks, nr);
	}
	return true;
}

void finish_ring(struct ring *ring, struct writer *writer, uint64_t since)
{
	/* The file gives one end-of-file for its last look at the ring, which may still be due. */
	for (int ends = 0; ends < 2;)
		ends += !copy_ring(ring, writer, since);
	write_blocks(writer, &ring->last, ring->has_last);
	close(ring->fd);
}

uint64_t history_start(const struct session *session, unsigned int nr_cpus)
{
	uint64_t start = 0;
	struct ring ring;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		open_ring(&ring, session, cpu, false);
		if (read_blocks(&ring, &ring.last, 1))
			ring.began = time_if_overwritten(&ring.last);
		start = MAX(start, ring.began);
		close(ring.fd);
	}
	return start;
}
