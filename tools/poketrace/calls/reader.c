// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/magic.h"
#include "common/output.h"
#include "reader.h"

#define BLOCKS_IN_A_FETCH	16

bool is_call_file(const char *path)
{
	return file_starts_with(path, FILE_MAGIC);
}

static char *check_header(int fd, struct file_header *header)
{
	struct stat about;
	uint64_t size;

	if (fstat(fd, &about) || !S_ISREG(about.st_mode))
		return g_strdup("is not a regular file; give the one that poketrace record wrote");
	size = about.st_size;
	if (!size)
		return g_strdup("is empty");
	if (starts_with(fd, "PERFILE2"))
		return g_strdup("is perf's recording, for history; calls come from poketrace record");
	if (starts_with(fd, "\x1f\x8b") || starts_with(fd, "\x28\xb5\x2f\xfd") ||
	    starts_with(fd, "\3757zXZ"))
		return g_strdup("is compressed; unpack it first");
	if (!starts_with(fd, FILE_MAGIC))
		return g_strdup("was not written by poketrace record, and is no dump of memory");
	if (pread(fd, header, sizeof(*header), 0) != sizeof(*header))
		return g_strdup("is cut short, within its header");
	if (header->version != FILE_VERSION)
		return g_strdup_printf("has format version %lu, and this program reads version %d",
				       header->version, FILE_VERSION);
	if (!header->summary_offset)
		return g_strdup("was never finished, since poketrace record was killed");
	if (header->summary_bytes > LONGEST_SUMMARY)
		return g_strdup_printf("claims a summary of %lu MiB, and the limit is %d MiB",
				       header->summary_bytes >> 20, LONGEST_SUMMARY >> 20);
	if (header->summary_offset > size || header->summary_bytes > size - header->summary_offset)
		return g_strdup_printf("is cut short: it has %lu bytes of %lu", size,
				       header->summary_offset + header->summary_bytes);
	return NULL;
}

/* Extents follow each other, so no file takes longer to read than its size suggests. */
static bool is_in_order(const struct call_file *file, uint64_t end)
{
	uint64_t offset = sizeof(struct file_header), time = 0;

	for (size_t i = 0; i < file->summary->n_snapshots; i++) {
		const StoredSnapshot *snapshot = file->summary->snapshots[i];

		if (snapshot->since < time || snapshot->until < snapshot->since ||
		    snapshot->until > INT64_MAX)
			return false;
		time = snapshot->until;
		for (size_t j = 0; j < snapshot->n_extents; j++) {
			const StoredExtent *extent = snapshot->extents[j];

			if (extent->cpu >= MOST_CPUS || extent->offset < offset ||
			    extent->offset > end ||
			    extent->blocks > (end - extent->offset) / sizeof(struct stored_block))
				return false;
			offset = extent->offset + extent->blocks * sizeof(struct stored_block);
		}
	}
	return true;
}

static char *read_summary(struct call_file *file, const struct file_header *header)
{
	const size_t size = header->summary_bytes;
	g_autofree uint8_t *packed = g_malloc(size);

	if (pread(file->fd, packed, size, header->summary_offset) == (ssize_t)size &&
	    checksum(packed, size) == header->summary_checksum)
		file->summary = stored_summary__unpack(NULL, size, packed);
	if (!file->summary || !is_in_order(file, header->summary_offset))
		return g_strdup_printf("is damaged: the summary at offset %lu makes no sense",
				       header->summary_offset);
	return NULL;
}

struct call_file *call_file_from(int fd, char **why)
{
	struct call_file *file = g_new0(struct call_file, 1);
	struct file_header header;

	file->fd = fd;
	*why = check_header(fd, &header) ?: read_summary(file, &header);
	if (*why)
		g_clear_pointer(&file, close_call_file);
	return file;
}

struct call_file *open_call_file(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : STDIN_FILENO;
	struct call_file *file;
	char *why;

	if (fd < 0)
		fail("%s: %s%s", path, g_strerror(errno), errno != EACCES ? "" :
		     "; only its owner may read a recording, so use sudo, or chown it");
	file = call_file_from(fd, &why);
	if (!file)
		fail("%s %s", path, why);
	return file;
}

void close_call_file(struct call_file *file)
{
	if (file->summary)
		stored_summary__free_unpacked(file->summary, NULL);
	close(file->fd);
	g_free(file);
}

static bool fetch(struct block_reader *reader)
{
	const size_t each = sizeof(struct stored_block);
	const StoredExtent *extent;
	ssize_t size;

	for (; reader->extent < reader->extents->len; reader->extent++, reader->done = 0) {
		extent = reader->extents->pdata[reader->extent];
		if (reader->done == extent->blocks)
			continue;
		reader->nr_fetched = MIN(extent->blocks - reader->done, BLOCKS_IN_A_FETCH);
		reader->fetched = reader->fetched ?: g_new(struct stored_block, BLOCKS_IN_A_FETCH);
		size = pread(reader->file->fd, reader->fetched, reader->nr_fetched * each,
			     extent->offset + reader->done * each);
		/* What cannot be read counts as damaged. */
		memset((void *)reader->fetched + MAX(size, 0), 1,
		       reader->nr_fetched * each - MAX(size, 0));
		reader->done += reader->nr_fetched;
		reader->next = 0;
		return true;
	}
	return false;
}

const struct poketrace_block *read_block(struct block_reader *reader)
{
	while (reader->next < reader->nr_fetched || fetch(reader)) {
		const struct stored_block *stored = &reader->fetched[reader->next++];

		if (checksum(&stored->block, sizeof(stored->block)) == stored->checksum)
			return &stored->block.header;
		reader->nr_damaged++;
	}
	return NULL;
}

void clear_block_reader(struct block_reader *reader)
{
	g_ptr_array_unref(reader->extents);
	g_free(reader->fetched);
}
