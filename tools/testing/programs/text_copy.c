// SPDX-License-Identifier: GPL-2.0
/* A copy of kernel text that only perf's records change. */
#include <search.h>
#include <stddef.h>

#include "kcore.h"
#include "symbols.h"
#include "text_copy.h"

#define POWERPC_B_SELF		0x48000000
#define POWERPC_BL_SELF		0x48000001
#define POWERPC_RESTORE_TOC	0xe8410018
#define POWERPC_MFLR_R0		0x7c0802a6

/* A site's out-of-line stub on powerpc. */
struct stub {
	uint64_t resume;
	uint64_t target;
	uint32_t insn[4];
};

enum kind {
	/* Copied at the start. */
	TEXT,
	TRAMPOLINE,
	/* BPF images and kprobe slots, whose bytes nobody records. */
	FOREIGN,
	/* In a module loaded later: known from its first record on. */
	INSTRUCTION,
};

struct region {
	uint64_t start;
	size_t len;
	enum kind kind;
	uint8_t *bytes;
	uint8_t *final;
	/* An INSTRUCTION that has turned from a call into a NOP, or back. */
	bool is_site;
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

static struct region *add_region(uint64_t start, size_t len, enum kind kind)
{
	struct region *region;

	/* Addresses are reused; a module's text goes without a record. */
	while ((region = find_region(start, len))) {
		if (region->kind == TRAMPOLINE)
			complain("a trampoline's memory is reused before its end", start);
		tdelete(region, &regions, by_range);
	}
	region = grown(NULL, sizeof(*region));
	*region = (struct region) { .start = start, .len = len, .kind = kind };
	tsearch(region, &regions, by_range);
	return region;
}

static void copy_region(uint64_t start, uint64_t end)
{
	add_region(start, end - start, TEXT)->bytes = read_kernel(start, end - start);
}

void copy_text(void)
{
	load_symbols("/proc/kallsyms");
	copy_region(symbol_address("_stext"), symbol_address("_etext"));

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
		/* To the end of the last function's page, which has powerpc's veneers too. */
		copy_region(start, (symbols[last].addr | (getpagesize() - 1)) + 1);
	}
}

static void apply_symbol(const struct record *record)
{
	struct region *region = find_region(record->addr, 1);
	bool known = region && region->kind == TRAMPOLINE && region->start == record->addr;

	if (!record->unregisters) {
		/* The event on each CPU is told of the same older trampolines. */
		if (!known)
			add_region(record->addr, record->len,
				   record->is_trampoline ? TRAMPOLINE : FOREIGN);
		else if (region->len != record->len)
			complain("a trampoline changes its size", record->addr);
		return;
	}
	if (record->is_trampoline && (!known || region->bytes))
		complain("a trampoline's symbol goes before its bytes", record->addr);
	if (region)
		tdelete(region, &regions, by_range);
}

static void apply_birth_or_death(struct region *region, const struct record *record)
{
	const uint8_t *bytes = record->old_len ? record->old_bytes : record->new_bytes;
	size_t len = record->old_len + record->new_len;

	if (!region || region->kind != TRAMPOLINE || region->start != record->addr ||
	    region->len != len) {
		complain("bytes come or go outside a trampoline", record->addr);
	} else if (record->new_len && !region->bytes) {
		region->bytes = memcpy(grown(NULL, len), bytes, len);
		nr_births++;
	} else if (!region->bytes || memcmp(region->bytes, bytes, len)) {
		complain("a trampoline's bytes differ", record->addr);
	} else if (record->old_len) {
		region->bytes = NULL;
		nr_deaths++;
	}
}

/* powerpc's module loader patches in stubs, calls, tail calls and reloads of the TOC. */
static bool is_relocation(const struct record *record)
{
	uint32_t old, new;

	memcpy(&old, record->old_bytes, sizeof(old));
	memcpy(&new, record->new_bytes, sizeof(new));
	return !old || old == POWERPC_B_SELF || old == POWERPC_BL_SELF || new == POWERPC_RESTORE_TOC;
}

/* A patchable entry starts as a NOP, so the loader records only its stub or the word before. */
static uint64_t site_prepared_by(const struct record *record)
{
	struct stub stub = {};

	if (record->new_len == sizeof(stub)) {
		memcpy(&stub, record->new_bytes, sizeof(stub));
		return stub.insn[0] == POWERPC_MFLR_R0 ? stub.resume - SITE_BYTES : 0;
	}
	memcpy(stub.insn, record->new_bytes, sizeof(*stub.insn));
	return record->new_len == sizeof(*stub.insn) && stub.insn[0] == POWERPC_MFLR_R0 ?
	       record->addr + SITE_BYTES : 0;
}

/* What an earlier module had there. */
static void forget_instruction(uint64_t addr)
{
	struct region *region = find_region(addr, 1);

	if (region && region->kind == INSTRUCTION)
		tdelete(region, &regions, by_range);
}

/* The stub, in a module loaded later, that the site in @region branches to. */
static struct region *stub_of(const struct region *region)
{
	uint64_t target = region->len == SITE_BYTES ? branch_target(region->start, region->bytes) : 0;
	struct region *stub = target ? find_region(target, 1) : NULL;

	return stub && stub->len == sizeof(struct stub) && stub->bytes &&
	       ((struct stub *)stub->bytes)->resume == region->start + SITE_BYTES ? stub : NULL;
}

/* Memory is new if a module's loader is at work in it: it relocates, and makes sites NOPs. */
static bool starts_afresh(const struct region *region, const struct record *record)
{
	if (!region)
		return true;
	if (region->kind != INSTRUCTION)
		return false;
	if (region->len == sizeof(struct stub) && record->old_len == sizeof(uint64_t) &&
	    record->addr == region->start + offsetof(struct stub, target))
		return false;
	if (region->start != record->addr || region->len != record->old_len)
		return true;
	if (record->old_len != SITE_BYTES || is_relocation(record) || site_prepared_by(record))
		return true;
	return call_target(record->addr, record->old_bytes) &&
	       !call_target(record->addr, region->bytes);
}

void apply_record(const struct record *record, bool copy_may_have_it)
{
	struct region *region = find_region(record->addr, 1);
	uint8_t *copy;

	if (record->is_symbol)
		return apply_symbol(record);
	if (region && region->kind == FOREIGN)
		return;
	if (!record->old_len || !record->new_len)
		return apply_birth_or_death(region, record);

	if (starts_afresh(region, record)) {
		forget_instruction(site_prepared_by(record));
		region = add_region(record->addr, record->old_len, INSTRUCTION);
		region->bytes = memcpy(grown(NULL, region->len), record->old_bytes, region->len);
	}
	if (!region->bytes || record->old_len != record->new_len ||
	    record->addr + record->new_len > region->start + region->len)
		return complain("a poke has no place", record->addr);

	copy = region->bytes + (record->addr - region->start);
	if (!(copy_may_have_it && region->kind == TEXT) &&
	    memcmp(copy, record->old_bytes, record->old_len))
		complain("old bytes differ", record->addr);
	region->is_site |= record->old_len == SITE_BYTES &&
			   !call_target(record->addr, copy) != !call_target(record->addr, record->new_bytes);
	memcpy(copy, record->new_bytes, record->new_len);
}

static void read_final(const void *node, VISIT visit, int depth)
{
	struct region *region = *(struct region **)node;

	if ((visit == postorder || visit == leaf) && region->kind != FOREIGN) {
		free(region->final);
		region->final = read_kernel(region->start, region->len);
	}
}

void read_final_text(void)
{
	twalk(regions, read_final);
}

static void compare_bytes(const struct region *region)
{
	if (!memcmp(region->bytes, region->final, region->len))
		return;
	for (size_t i = 0; i < region->len; i++) {
		if (region->bytes[i] != region->final[i])
			complain("memory differs", region->start + i);
	}
}

static void compare_region(const void *node, VISIT visit, int depth)
{
	struct region *region = *(struct region **)node, *stub;

	if ((visit != postorder && visit != leaf) || region->kind == FOREIGN)
		return;
	if (!region->bytes)
		return complain("a trampoline has no bytes", region->start);
	if (region->kind != INSTRUCTION)
		return compare_bytes(region);

	/* Its module may have gone, but then each site was a NOP again. */
	stub = stub_of(region);
	if (stub)
		compare_bytes(stub);
	if (stub || (region->is_site && call_target(region->start, region->bytes)))
		compare_bytes(region);
}

void compare_text(void)
{
	twalk(regions, compare_region);
	expect("trampolines that the records leave alive", nr_births - nr_deaths,
	       engine_state("trampolines"));
}
