// SPDX-License-Identifier: GPL-2.0
/*
 * libkdumpfile is asked only for physical memory. It cannot find the page tables in a dump that
 * has no VMCOREINFO, and does not know those of POWER9.
 */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include "common/output.h"
#include "memory.h"

#define SMALLEST_PAGE		4096
#define LARGEST_COPY		(256 << 20)
#define KDUMP_MAGIC		"KDUMP   "
#define FLATTENED_MAGIC		"makedumpfile"

static bool starts_with(int fd, const char *magic)
{
	char start[16];

	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       !memcmp(start, magic, strlen(magic));
}

bool is_dump(const char *path)
{
	/* To open and close a pipe would end its writer. */
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY) : -1;
	bool is = fd >= 0 && (starts_with(fd, ELFMAG) || starts_with(fd, KDUMP_MAGIC) ||
			      starts_with(fd, FLATTENED_MAGIC));

	if (fd >= 0)
		close(fd);
	return is;
}

static bool read_physical(const struct dump *dump, uint64_t address, void *to, size_t size)
{
	return kdump_read(dump->file, KDUMP_MACHPHYSADDR, address, to, &size) == KDUMP_OK;
}

/* libkdumpfile would give zeros for what is beyond the end of the file. */
static void check_elf(const char *path, int fd)
{
	uint64_t size = lseek(fd, 0, SEEK_END), wanted = 0;
	GElf_Ehdr header;
	GElf_Phdr segment;
	size_t nr;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &nr) || nr < MIN(header.e_phnum, 1) ||
	    (header.e_phnum != PN_XNUM && nr < header.e_phnum))
		fail("%s is cut short, within its header", path);
	if (header.e_type != ET_CORE)
		fail("%s is a program or a kernel, and not a dump of memory", path);
	for (size_t i = 0; i < nr && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_filesz)
			wanted = MAX(wanted, segment.p_offset + segment.p_filesz);
	}
	if (!wanted || wanted > size)
		fail("%s is cut short: it has %lu bytes of %lu", path, size, wanted);
	elf_end(elf);
}

static uint64_t number_of(const struct dump *dump, const char *key)
{
	kdump_attr_t attr;

	return kdump_get_attr(dump->file, key, &attr) == KDUMP_OK ? attr.val.number : 0;
}

/*
 * Pages are stored in order, after a table of where each is. Beyond the end of the file that table
 * or the page reads as zeros, which libkdumpfile finds corrupt unless the page is not compressed.
 */
static void check_last_pages(const struct dump *dump)
{
	const uint64_t page_size = number_of(dump, KDUMP_ATTR_PAGE_SIZE);
	uint64_t low = 0, high = number_of(dump, "max_pfn"), word;
	kdump_attr_t pages;
	int nr_zero = 0;

	if (kdump_get_attr(dump->file, KDUMP_ATTR_FILE_PAGEMAP, &pages) != KDUMP_OK)
		return;
	/* Pages of zeros share one copy near the start of the file, so they say nothing. */
	do {
		const uint64_t end = high;

		for (low = 0; low + 1 < high;) {
			kdump_addr_t middle = low + (high - low) / 2, found = middle;

			if (kdump_bmp_find_set(pages.val.bitmap, &found) == KDUMP_OK && found < end)
				low = found;
			else
				high = middle;
		}
		if (!read_physical(dump, low * page_size, &word, sizeof(word)))
			fail("%s is cut short, or damaged at its end", dump->path);
		high = low;
	} while (high && ++nr_zero < 64);
}

static bool has_anchor_at(const struct dump *dump, uint64_t address, struct poketrace_anchor *anchor)
{
	return read_physical(dump, address, anchor, sizeof(*anchor)) &&
	       !memcmp(anchor->magic, POKETRACE_ANCHOR_MAGIC, sizeof(anchor->magic)) &&
	       anchor->self == address;
}

static bool find_anchor(struct dump *dump)
{
	g_autofree char *value = NULL, *release = NULL;
	struct poketrace_anchor other;
	bool is_found = false;

	if (kdump_vmcoreinfo_line(dump->file, "POKETRACE_ANCHOR", &value) == KDUMP_OK)
		return has_anchor_at(dump, g_ascii_strtoull(value, NULL, 16), &dump->anchor);
	/* Any anchor would then be from an earlier boot. */
	if (kdump_vmcoreinfo_line(dump->file, "OSRELEASE", &release) == KDUMP_OK)
		return false;
	for (uint64_t at = 0; at < POKETRACE_ANCHOR_LIMIT; at += POKETRACE_ANCHOR_STEP) {
		if (has_anchor_at(dump, at, &other) &&
		    (!is_found || other.booted > dump->anchor.booted)) {
			dump->anchor = other;
			is_found = true;
		}
	}
	return is_found;
}

static bool is_sound(struct poketrace_anchor *anchor)
{
	const struct poketrace_paging *paging = &anchor->paging;

	anchor->machine[sizeof(anchor->machine) - 1] = 0;
	anchor->release[sizeof(anchor->release) - 1] = 0;
	for (size_t i = 0; i < MIN(paging->nr_levels, POKETRACE_MOST_LEVELS); i++) {
		if (paging->levels[i].shift >= 64 || !paging->levels[i].entries)
			return false;
	}
	return paging->nr_levels <= POKETRACE_MOST_LEVELS && anchor->nr_cpus <= 8192 &&
	       anchor->nr_flights <= 256;
}

void open_dump(struct dump *dump, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*dump = (struct dump) { path, kdump_new() };
	if (fd < 0 || !dump->file)
		fail("%s: %s", path, g_strerror(errno));
	if (starts_with(fd, FLATTENED_MAGIC))
		fail("%s is in makedumpfile's flattened format; first run: makedumpfile -R DUMP <%s",
		     path, path);
	if (starts_with(fd, ELFMAG))
		check_elf(path, fd);
	/* A mapping would read far more than is needed. */
	kdump_set_number_attr(dump->file, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	if (kdump_open_fd(dump->file, fd) != KDUMP_OK)
		fail("%s is cut short, or is no dump that libkdumpfile reads: %s", path,
		     kdump_get_err(dump->file));
	/* Without VMCOREINFO, a dump of powerpc does not say. Any size will do for an ELF file. */
	if (!number_of(dump, KDUMP_ATTR_PAGE_SIZE))
		kdump_set_number_attr(dump->file, KDUMP_ATTR_PAGE_SIZE, SMALLEST_PAGE);
	if (starts_with(fd, KDUMP_MAGIC))
		check_last_pages(dump);
	if (!find_anchor(dump))
		fail("%s is of a kernel without the flight recorder, CONFIG_POKETRACE_FLIGHT", path);
	if (dump->anchor.version != POKETRACE_ANCHOR_VERSION)
		fail("%s has format version %llu, and this program reads version %d", path,
		     dump->anchor.version, POKETRACE_ANCHOR_VERSION);
	if (!is_sound(&dump->anchor))
		fail("%s is damaged: the page that says where the rings are makes no sense", path);
}

static bool translate(const struct dump *dump, uint64_t address, uint64_t *physical)
{
	const struct poketrace_paging *paging = &dump->anchor.paging;
	uint64_t table = paging->root, entry;

	*physical = address - paging->linear_start;
	if (*physical < paging->linear_end - paging->linear_start)
		return true;
	for (size_t i = 0; i < paging->nr_levels; i++) {
		const uint64_t size = 1ULL << paging->levels[i].shift;
		const uint64_t index = address / size % paging->levels[i].entries;

		if (!read_physical(dump, table + index * sizeof(entry), &entry, sizeof(entry)))
			return false;
		entry = paging->is_big_endian ? GUINT64_FROM_BE(entry) : entry;
		if (!(entry & paging->present))
			return false;
		*physical = (entry & paging->page_mask & -size) + address % size;
		if (entry & paging->leaf)
			break;
		table = entry & paging->table_mask;
	}
	return true;
}

bool read_memory(const struct dump *dump, uint64_t address, void *to, size_t size)
{
	uint64_t physical;

	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, SMALLEST_PAGE - (address + done) % SMALLEST_PAGE);
		if (address < SMALLEST_PAGE || !translate(dump, address + done, &physical) ||
		    !read_physical(dump, physical, to + done, part)) {
			memset(to, 0, size);
			return false;
		}
	}
	return true;
}

void *copy_memory(const struct dump *dump, uint64_t address, size_t size)
{
	g_autofree char *copy = size <= LARGEST_COPY ? g_malloc0(size + 1) : NULL;

	return copy && read_memory(dump, address, copy, size) ? g_steal_pointer(&copy) : NULL;
}

uint64_t read_word(const struct dump *dump, uint64_t address)
{
	uint64_t value;

	read_memory(dump, address, &value, sizeof(value));
	return value;
}

uint32_t read_int(const struct dump *dump, uint64_t address)
{
	uint32_t value;

	read_memory(dump, address, &value, sizeof(value));
	return value;
}

char *read_string(const struct dump *dump, uint64_t address, size_t most)
{
	const size_t on_page = MIN(most, SMALLEST_PAGE - address % SMALLEST_PAGE);
	char *text = g_malloc0(most + 1);

	read_memory(dump, address, text, on_page);
	if (strlen(text) == on_page)
		read_memory(dump, address + on_page, text + on_page, most - on_page);
	return text;
}

GArray *read_list(const struct dump *dump, uint64_t head)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *links = g_array_new(false, false, sizeof(head));
	uint64_t link = head;

	while ((link = read_word(dump, link)) && link != head &&
	       g_hash_table_add(seen, GSIZE_TO_POINTER(link)))
		g_array_append_val(links, link);
	return links;
}
