// SPDX-License-Identifier: GPL-2.0
/*
 * libkdumpfile reads every format but one. QEMU 7.2 marks its dump of an emulated
 * ppc64le as big-endian, and gives that file a table of sections which makes no sense.
 */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libkdumpfile/kdumpfile.h>

#include "common/magic.h"
#include "common/output.h"
#include "file.h"

#define KDUMP_MAGIC		"KDUMP   "
#define FLATTENED_MAGIC		"makedumpfile"
#define BIG_ENDIAN_MAGIC	ELFMAG "\2\2"
/* Where a note of powerpc's registers has that of the next instruction. */
#define POWERPC_PLACE_AT	(112 + 32 * sizeof(uint64_t))
#define LAST_PAGES		64

/**
 * struct dump_file - an open dump
 * @fd: the file
 * @library: libkdumpfile's state, or NULL for the format that it does not read
 * @elf: for an ELF file
 * @segments: of GElf_Phdr, for the same
 */
struct dump_file {
	int fd;
	kdump_ctx_t *library;
	Elf *elf;
	GArray *segments;
};

bool is_dump(const char *path)
{
	return file_starts_with(path, ELFMAG) || file_starts_with(path, KDUMP_MAGIC) ||
	       file_starts_with(path, FLATTENED_MAGIC);
}

bool read_physical(const struct dump_file *file, uint64_t address, void *to, size_t size)
{
	if (file->library)
		return !kdump_read(file->library, KDUMP_MACHPHYSADDR, address, to, &size);
	for (size_t i = 0; i < file->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
		const uint64_t at = address - segment->p_paddr;

		if (segment->p_type == PT_LOAD && at < segment->p_filesz)
			return pread(file->fd, to, size, segment->p_offset + at) == (ssize_t)size;
	}
	return false;
}

char *read_vmcoreinfo(const struct dump_file *file, const char *key)
{
	char *value;

	return file->library && kdump_vmcoreinfo_line(file->library, key, &value) == KDUMP_OK ?
	       value : NULL;
}

static bool read_big_endian_place(const struct dump_file *file, unsigned int index,
				  uint64_t *address)
{
	const GElf_Phdr *first = &g_array_index(file->segments, GElf_Phdr, 0);
	Elf_Data *notes = first->p_type != PT_NOTE ? NULL :
		elf_getdata_rawchunk(file->elf, first->p_offset, first->p_filesz, ELF_T_NHDR);
	size_t at = 0, name, value;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &value))) {
		if (note.n_type != NT_PRSTATUS ||
		    note.n_descsz < POWERPC_PLACE_AT + sizeof(*address) || index--)
			continue;
		memcpy(address, notes->d_buf + value + POWERPC_PLACE_AT, sizeof(*address));
		*address = GUINT64_FROM_BE(*address);
		return true;
	}
	return false;
}

static bool read_number(const struct dump_file *file, const char *key, uint64_t *value)
{
	kdump_attr_t attr;
	const bool is_there = kdump_get_attr(file->library, key, &attr) == KDUMP_OK;

	*value = is_there ? attr.val.number : 0;
	return is_there;
}

bool read_place(const struct dump_file *file, unsigned int index, uint64_t *address)
{
	g_autofree char *x86 = g_strdup_printf("cpu.%u.reg.rip", index);
	g_autofree char *powerpc = g_strdup_printf("cpu.%u.reg.pc", index);

	if (!file->library)
		return read_big_endian_place(file, index, address);
	return read_number(file, x86, address) || read_number(file, powerpc, address);
}

/* libkdumpfile would give zeros for what is beyond the end of the file. */
static void read_segments(struct dump_file *file, const char *path)
{
	uint64_t size = lseek(file->fd, 0, SEEK_END), wanted = 0;
	GElf_Ehdr header;
	GElf_Phdr segment;
	size_t nr;

	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (gelf_getehdr(file->elf, &header) && header.e_type != ET_CORE)
		fail("%s is a program or a kernel, and not a dump of memory", path);
	if (elf_getphdrnum(file->elf, &nr) || !nr || nr < header.e_phnum)
		fail("%s is cut short, within its header", path);
	for (size_t i = 0; i < nr; i++) {
		if (!gelf_getphdr(file->elf, i, &segment))
			fail("%s is cut short, within its header", path);
		g_array_append_val(file->segments, segment);
		if (segment.p_filesz)
			wanted = MAX(wanted, segment.p_offset + segment.p_filesz);
	}
	if (wanted > size)
		fail("%s is cut short: it has %lu bytes of %lu", path, size, wanted);
}

/* Returns the last page before @end that the file has, or else zero. */
static uint64_t page_before(kdump_bmp_t *pages, uint64_t end)
{
	uint64_t low = 0, high = end;

	while (low + 1 < high) {
		kdump_addr_t middle = low + (high - low) / 2, found = middle;

		if (kdump_bmp_find_set(pages, &found) == KDUMP_OK && found < end)
			low = found;
		else
			high = middle;
	}
	return low;
}

/*
 * makedumpfile stores the pages in order, so a file that is cut short lacks the last. Pages of
 * zeros share one copy near the start of the file, and so more than one page has to be tried.
 */
static void check_last_pages(const struct dump_file *file, const char *path)
{
	uint64_t page, page_size, word;
	kdump_attr_t pages;

	if (!read_number(file, KDUMP_ATTR_PAGE_SIZE, &page_size) ||
	    !read_number(file, "max_pfn", &page) || !page ||
	    kdump_get_attr(file->library, KDUMP_ATTR_FILE_PAGEMAP, &pages) != KDUMP_OK)
		fail("%s is cut short, within its header", path);
	for (int i = 0; i < LAST_PAGES && page; i++) {
		page = page_before(pages.val.bitmap, page);
		if ((page || !i) && !read_physical(file, page * page_size, &word, sizeof(word)))
			fail("%s is cut short, or damaged at its end", path);
	}
}

static void open_library(struct dump_file *file, const char *path)
{
	uint64_t page_size;

	file->library = kdump_new();
	/* A mapping would read far more than is needed. */
	kdump_set_number_attr(file->library, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	if (kdump_open_fd(file->library, file->fd) != KDUMP_OK)
		fail("%s is cut short, or is no dump that libkdumpfile reads: %s", path,
		     kdump_get_err(file->library));
	/* Without VMCOREINFO, a dump of powerpc does not say. Any size will do for an ELF file. */
	if (!read_number(file, KDUMP_ATTR_PAGE_SIZE, &page_size))
		kdump_set_number_attr(file->library, KDUMP_ATTR_PAGE_SIZE, SMALLEST_PAGE);
}

struct dump_file *open_dump_file(const char *path)
{
	struct dump_file *file = g_new0(struct dump_file, 1);

	file->fd = open(path, O_RDONLY | O_CLOEXEC);
	file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
	if (file->fd < 0)
		fail("%s: %s", path, g_strerror(errno));
	if (starts_with(file->fd, FLATTENED_MAGIC))
		fail("%s is in makedumpfile's flattened format; first run: makedumpfile -R DUMP <%s",
		     path, path);
	if (starts_with(file->fd, ELFMAG))
		read_segments(file, path);
	if (!starts_with(file->fd, BIG_ENDIAN_MAGIC))
		open_library(file, path);
	if (starts_with(file->fd, KDUMP_MAGIC))
		check_last_pages(file, path);
	return file;
}

void close_dump_file(struct dump_file *file)
{
	g_clear_pointer(&file->library, kdump_free);
	elf_end(file->elf);
	g_array_unref(file->segments);
	close(file->fd);
	g_free(file);
}
