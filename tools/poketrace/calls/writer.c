// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/output.h"
#include "common/whole_file.h"
#include "writer.h"

static void write_at(struct writer *writer, uint64_t offset, struct iovec *parts, int nr)
{
	while (nr) {
		ssize_t done = pwritev(fileno(writer->file), parts, nr, offset);

		if (done < 0)
			fail("%s: %s", writer->path, g_strerror(errno));
		offset += done;
		for (; nr && (size_t)done >= parts->iov_len; nr--)
			done -= parts++->iov_len;
		if (nr)
			*parts = (struct iovec) { parts->iov_base + done, parts->iov_len - done };
	}
	writer->size = MAX(writer->size, offset);
}

void begin_writing(struct writer *writer, const char *path)
{
	struct file_header header = { FILE_MAGIC, FILE_VERSION };

	*writer = (struct writer) {
		path ?: "the copy of the calls in memory", !path, .summary = STORED_SUMMARY__INIT
	};
	/* The blocks have the kernel's addresses, and whatever its functions returned. */
	writer->file = path ? begin_file(path, 0600) :
			      fdopen(memfd_create("calls", MFD_CLOEXEC), "w+");
	if (!writer->file)
		fail("%s: %s", writer->path, g_strerror(errno));
	write_at(writer, 0, &(struct iovec) { &header, sizeof(header) }, 1);
}

void write_blocks(struct writer *writer, const union block *blocks, size_t nr)
{
	StoredSnapshot *snapshot = writer->summary.snapshots[writer->summary.n_snapshots - 1];
	StoredExtent *extent = NULL;
	struct iovec parts[2 * BLOCKS_AT_ONCE];
	uint64_t checksums[BLOCKS_AT_ONCE];

	if (!nr)
		return;
	if (snapshot->n_extents)
		extent = snapshot->extents[snapshot->n_extents - 1];
	if (!extent || extent->cpu != blocks->header.cpu) {
		extent = add_message(snapshot, extents, stored_extent__init);
		extent->cpu = blocks->header.cpu;
		extent->offset = writer->size;
	}
	extent->blocks += nr;
	for (size_t i = 0; i < nr; i++) {
		checksums[i] = checksum(&blocks[i], sizeof(*blocks));
		parts[2 * i] = (struct iovec) { (void *)&blocks[i], sizeof(*blocks) };
		parts[2 * i + 1] = (struct iovec) { &checksums[i], sizeof(*checksums) };
		writer->nr_records += blocks[i].header.fill / POKETRACE_FILL_ONE_RECORD;
	}
	write_at(writer, writer->size, parts, 2 * nr);
}

void end_writing(struct writer *writer)
{
	const size_t size = stored_summary__get_packed_size(&writer->summary);
	struct file_header header = { FILE_MAGIC, FILE_VERSION, writer->size, size };
	g_autofree uint8_t *packed = NULL;

	if (size > LONGEST_SUMMARY)
		fail("%s: its names and text pokes would take more than %d MiB", writer->path,
		     LONGEST_SUMMARY >> 20);
	packed = g_malloc(size);
	stored_summary__pack(&writer->summary, packed);
	header.summary_checksum = checksum(packed, size);
	write_at(writer, writer->size, &(struct iovec) { packed, size }, 1);
	write_at(writer, 0, &(struct iovec) { &header, sizeof(header) }, 1);
	if (!writer->is_in_memory)
		end_file(writer->file, writer->path);
}
