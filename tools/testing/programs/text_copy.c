// SPDX-License-Identifier: GPL-2.0
/* A copy of kernel text that only perf's records change. */
#include <search.h>
#include <sys/param.h>

#include "kcore.h"
#include "symbols.h"
#include "text_copy.h"

#define INT3	0xcc

/* Nobody records the bytes of a FOREIGN one whole: it has the slots of kprobes. */
struct region {
	uint64_t start;
	size_t len;
	enum owner owner;
	/* From /proc/kcore, at the start. */
	bool is_copied;
	uint8_t *bytes;
	uint8_t *final;
	/* How much of it has come, and how much has gone again. */
	size_t written;
	size_t erased;
};

unsigned long nr_errors, nr_births, nr_deaths;
static void *regions;

static void complain(const char *problem, uint64_t addr)
{
	const struct symbol *near = symbol_at(addr);

	if (nr_errors++ < 10)
		printf("replay: %s at %lx (%s+%#lx)\n", problem, addr, near->name, addr - near->addr);
}

/* Regions that overlap are equal. */
static int by_range(const void *a, const void *b)
{
	const struct region *left = a, *right = b;

	return (left->start >= right->start + right->len) - (left->start + left->len <= right->start);
}

static struct region *find_region(uint64_t start, size_t len)
{
	struct region key = { .start = start, .len = len };
	struct region **found = tfind(&key, &regions, by_range);

	return found ? *found : NULL;
}

enum owner owner_at(uint64_t addr)
{
	const struct region *region = find_region(addr, 1);

	return region ? region->owner : FOREIGN;
}

static void remove_region(struct region *region)
{
	tdelete(region, &regions, by_range);
	free(region->bytes);
	free(region->final);
	free(region);
}

static struct region *add_region(uint64_t start, size_t len, enum owner owner)
{
	struct region *region;

	while ((region = find_region(start, len))) {
		/* kallsyms also lists init functions that have gone. */
		if (region->owner != FOREIGN && !region->is_copied)
			complain("memory is reused before its end", start);
		if (region->is_copied && region->start < start)
			region->written = region->len = start - region->start;
		else
			remove_region(region);
	}
	region = grown(NULL, sizeof(*region));
	*region = (struct region) { .start = start, .len = len, .owner = owner };
	tsearch(region, &regions, by_range);
	return region;
}

static void copy_region(uint64_t start, uint64_t end, enum owner owner)
{
	struct region *region = add_region(start, end - start, owner);

	region->is_copied = true;
	region->bytes = read_kernel(start, end - start);
	region->written = end - start;
}

void copy_text(void)
{
	load_symbols("/proc/kallsyms");
	copy_region(symbol_address("_stext"), symbol_address("_etext"), VMLINUX);

	for (size_t first = 0, last; first < nr_symbols; first = last + 1) {
		const char *module = symbols[first].module;
		uint64_t start = symbols[first].addr;

		last = first;
		if (!strcmp(module, "__builtin__kprobes"))
			add_region(start, getpagesize(), FOREIGN);
		if (!*module || !strcmp(module, "bpf") || !strncmp(module, "__builtin__", 11))
			continue;
		while (last + 1 < nr_symbols && !strcmp(symbols[last + 1].module, module) &&
		       symbols[last + 1].addr - symbols[last].addr < (size_t)getpagesize())
			last++;
		/* Whole pages. The last has powerpc's veneers too. */
		copy_region(start & -getpagesize(), (symbols[last].addr | (getpagesize() - 1)) + 1,
			    MODULE_TEXT);
	}
}

static void apply_symbol(const struct record *record)
{
	struct region *region = find_region(record->addr, 1);
	bool known = region && !region->is_copied && region->owner == record->owner &&
		     region->start == record->addr;

	if (!record->unregisters) {
		/* The event on each CPU is told of the same older code. */
		if (!known || record->owner == MODULE_TEXT)
			add_region(record->addr, record->len, record->owner);
		else if (region->len != record->len)
			complain("code changes its size", record->addr);
		return;
	}
	/* A module that is older than the recording ends without having come. */
	if (record->owner != FOREIGN &&
	    (known ? region->erased < region->len : record->owner != MODULE_TEXT))
		complain("a name goes before its bytes", record->addr);
	while ((region = find_region(record->addr, record->len)))
		remove_region(region);
}

static void apply_birth(struct region *region, const struct record *record)
{
	size_t offset = record->addr - region->start;

	if (offset == region->written) {
		region->bytes = region->bytes ?: grown(NULL, region->len);
		memcpy(region->bytes + offset, record->new_bytes, record->new_len);
		region->written += record->new_len;
		nr_births += region->owner == TRAMPOLINE;
	} else if (offset > region->written ||
		   memcmp(region->bytes + offset, record->new_bytes, record->new_len)) {
		complain("new code differs, or has a gap", record->addr);
	}
}

/*
 * x86 writes an INT3 first and the record later, with no bound on the time between. So the
 * copy can hold the INT3 of a change whose record comes after the copy has ended.
 */
static bool is_half_done(const uint8_t *copy, const struct record *record)
{
#ifdef __x86_64__
	return *copy == INT3 && record->new_len > 1 && *record->old_bytes != INT3 &&
	       *record->new_bytes != INT3 &&
	       (!memcmp(copy + 1, record->old_bytes + 1, record->new_len - 1) ||
		!memcmp(copy + 1, record->new_bytes + 1, record->new_len - 1));
#else
	return false;
#endif
}

void apply_record(const struct record *record, bool copy_may_have_it)
{
	size_t len = MAX(record->old_len, record->new_len), offset;
	struct region *region = find_region(record->addr, 1);

	if (record->is_symbol)
		return apply_symbol(record);
	if (!len || (region && region->owner == FOREIGN))
		return;
	if (!region)
		return complain("a poke is in no known code", record->addr);
	offset = record->addr - region->start;
	if (offset + len > region->len || offset < region->erased ||
	    (record->old_len && record->new_len && record->old_len != record->new_len))
		return complain("a poke has no place", record->addr);
	if (!record->old_len)
		return apply_birth(region, record);
	/* Others can patch a module while its text is being recorded. */
	if (offset + len > region->written && region->owner == MODULE_TEXT && record->new_len)
		return;
	if (offset + len > region->written)
		return complain("code changes before it has come", record->addr);

	if (!(region->is_copied &&
	      (copy_may_have_it || is_half_done(region->bytes + offset, record))) &&
	    memcmp(region->bytes + offset, record->old_bytes, record->old_len))
		complain("old bytes differ", record->addr);
	memcpy(region->bytes + offset, record->new_bytes, record->new_len);
	if (!record->new_len) {
		region->erased += len;
		nr_deaths += region->owner == TRAMPOLINE;
	}
}

static void read_final(const void *node, VISIT visit, int depth)
{
	struct region *region = *(struct region **)node;

	if ((visit == postorder || visit == leaf) && region->owner != FOREIGN) {
		free(region->final);
		region->final = read_kernel(region->start, region->len);
	}
}

void read_final_text(void)
{
	twalk(regions, read_final);
}

static void compare_region(const void *node, VISIT visit, int depth)
{
	const struct region *region = *(struct region **)node;

	if ((visit != postorder && visit != leaf) || region->owner == FOREIGN)
		return;
	if (region->written < region->len || region->erased)
		return complain("code has a name but not all of its bytes", region->start);
	if (!memcmp(region->bytes, region->final, region->len))
		return;
	for (size_t i = 0; i < region->len; i++) {
		if (region->bytes[i] != region->final[i])
			complain("memory differs", region->start + i);
	}
}

void compare_text(void)
{
	twalk(regions, compare_region);
	expect("trampolines that the records leave alive", nr_births - nr_deaths,
	       engine_state("trampolines"));
}
