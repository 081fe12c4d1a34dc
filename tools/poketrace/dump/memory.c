// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the anchor, and walks the page tables as it says. libkdumpfile cannot find those in a dump
 * that has no VMCOREINFO, and does not know those of POWER9.
 */
#include "common/output.h"
#include "memory.h"

#define LARGEST_COPY	(256 << 20)

static bool has_anchor_at(const struct dump *dump, uint64_t address,
			  struct poketrace_anchor *anchor)
{
	return read_physical(dump->file, address, anchor, sizeof(*anchor)) &&
	       !memcmp(anchor->magic, POKETRACE_ANCHOR_MAGIC, sizeof(anchor->magic)) &&
	       anchor->self == address;
}

static bool find_anchor(struct dump *dump)
{
	g_autofree char *value = read_vmcoreinfo(dump->file, "POKETRACE_ANCHOR");
	g_autofree char *release = read_vmcoreinfo(dump->file, "OSRELEASE");
	struct poketrace_anchor other;
	bool is_found = false;

	if (value)
		return has_anchor_at(dump, g_ascii_strtoull(value, NULL, 16), &dump->anchor);
	/* Any anchor would then be from an earlier boot. */
	if (release)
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
	*dump = (struct dump) { path, open_dump_file(path) };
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

		if (!read_physical(dump->file, table + index * sizeof(entry), &entry,
				   sizeof(entry)))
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
		    !read_physical(dump->file, physical, to + done, part)) {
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
