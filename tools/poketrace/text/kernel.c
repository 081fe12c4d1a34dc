// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "kernel.h"

const char * const kind_names[NR_KINDS] = {
	[KIND_SITE] = "site",
	[KIND_TRAMPOLINE] = "trampoline",
	[KIND_BPF] = "bpf",
	[KIND_KPROBE] = "kprobe",
	[KIND_JUMP_LABEL] = "jump-label",
	[KIND_STATIC_CALL] = "static-call",
	[KIND_MODULE] = "module",
	[KIND_OTHER] = "other",
};

/* Regions that overlap are equal. */
static int by_range(const void *a, const void *b)
{
	const struct region *left = a, *right = b;

	return (left->start >= right->end) - (left->end <= right->start);
}

static void free_region(void *data)
{
	struct region *region = data;

	g_clear_pointer(&region->symbols, g_array_unref);
	g_free(region);
}

struct kernel *kernel_new(const struct arch *arch)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->arch = arch;
	kernel->memory = memory_new();
	kernel->regions = g_tree_new(by_range);
	kernel->all_regions = g_ptr_array_new_with_free_func(free_region);
	kernel->names = g_string_chunk_new(1 << 16);
	kernel->name_uses = g_hash_table_new(g_str_hash, g_str_equal);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	memory_free(kernel->memory);
	g_tree_unref(kernel->regions);
	g_ptr_array_unref(kernel->all_regions);
	g_string_chunk_free(kernel->names);
	g_hash_table_unref(kernel->name_uses);
	g_free(kernel);
}

struct region *region_in(const struct kernel *kernel, uint64_t start, uint64_t size)
{
	const struct region key = { .start = start, .end = start + size };

	return key.end > start ? g_tree_lookup(kernel->regions, &key) : NULL;
}

struct region *region_from(const struct kernel *kernel, uint64_t addr)
{
	const struct region key = { .start = addr, .end = addr + 1 };
	GTreeNode *node = g_tree_lower_bound(kernel->regions, &key);

	if (node && ((struct region *)g_tree_node_key(node))->start < addr)
		node = g_tree_node_next(node);
	return node ? g_tree_node_key(node) : NULL;
}

void remove_region(struct kernel *kernel, struct region *region)
{
	g_tree_remove(kernel->regions, region);
	memory_forget(kernel->memory, region->start, region->end - region->start);
}

struct region *add_region(struct kernel *kernel, const struct region *model)
{
	struct region *region = g_memdup2(model, sizeof(*model)), *other;

	region->end = MAX(region->end, region->start + 1);
	while ((other = region_in(kernel, region->start, region->end - region->start))) {
		if (other->start < region->start && other->is_guessed)
			other->end = region->start;
		else if (other->start > region->start && region->is_guessed)
			region->end = other->start;
		else
			remove_region(kernel, other);
	}
	memory_forget(kernel->memory, region->start, region->end - region->start);
	g_tree_insert(kernel->regions, region, region);
	g_ptr_array_add(kernel->all_regions, region);
	return region;
}

bool is_bpf_program(const struct region *region)
{
	return region->kind == KIND_BPF && g_str_has_prefix(region->name, "bpf_prog_");
}

static const char *numbered(struct kernel *kernel, const char *name)
{
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(kernel->name_uses, name)) + 1;
	g_autofree char *whole = g_strdup_printf("%s#%u", name, number);

	g_hash_table_insert(kernel->name_uses, (void *)name, GUINT_TO_POINTER(number));
	return g_string_chunk_insert(kernel->names, whole);
}

struct region *add_generated(struct kernel *kernel, uint64_t start, uint64_t size, const char *name)
{
	struct region region = { .start = start, .end = start + size, .name = name };

	if (!strcmp(name, "ftrace_trampoline"))
		region.kind = KIND_TRAMPOLINE;
	else if (!strcmp(name, "its_thunks") || !strcmp(name, "ftrace_stubs"))
		region.kind = KIND_OTHER;
	else
		region.kind = g_str_has_prefix(name, "kprobe_") ? KIND_KPROBE : KIND_BPF;
	if (region.kind == KIND_TRAMPOLINE || g_str_has_prefix(name, "bpf_trampoline_"))
		region.name = numbered(kernel, name);
	/* Stock Linux, and perf, give each of BPF's images the size of a page. */
	region.is_guessed = size % 4096 == 0;
	return add_region(kernel, &region);
}

bool is_called(const char *name, const char *wanted)
{
	size_t len = strlen(wanted);

	return name && !strncmp(name, wanted, len) && (!name[len] || name[len] == '#');
}

void add_symbol(struct region *region, const struct symbol *symbol)
{
	region->symbols = region->symbols ?: g_array_new(false, false, sizeof(*symbol));
	g_array_append_vals(region->symbols, symbol, 1);
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->addr > right->addr) - (left->addr < right->addr);
}

void sort_symbols(struct region *region)
{
	if (region->symbols)
		g_array_sort(region->symbols, by_address);
}

static void find_symbol(struct place *place, const GArray *array)
{
	const struct symbol *symbols = (const struct symbol *)array->data;
	size_t after = 0, high = array->len, at;

	while (after < high) {
		size_t middle = (after + high) / 2;

		if (symbols[middle].addr <= place->addr)
			after = middle + 1;
		else
			high = middle;
	}
	if (after < array->len)
		place->end = MIN(place->end, symbols[after].addr);
	if (!after)
		return;
	/* Of several names for one address, the kernel prefers the first. */
	for (at = after - 1; at && symbols[at - 1].addr == symbols[at].addr;)
		at--;
	if (symbols[at].size && place->addr - symbols[at].addr >= symbols[at].size)
		return;
	place->symbol = symbols[at].name;
	place->offset = place->addr - symbols[at].addr;
	if (symbols[at].size)
		place->end = MIN(place->region->end, symbols[at].addr + symbols[at].size);
}

struct place place_of(const struct kernel *kernel, uint64_t addr)
{
	struct place place = { .addr = addr, .region = region_in(kernel, addr, 1), .end = addr };

	if (!place.region)
		return place;
	place.symbol = place.region->name;
	place.offset = addr - place.region->start;
	place.end = place.region->end;
	if (place.region->symbols)
		find_symbol(&place, place.region->symbols);
	return place;
}

void append_place(GString *text, const struct place *place)
{
	char number[24];

	if (place->symbol)
		g_string_append(text, place->symbol);
	if (!place->symbol || place->offset) {
		sprintf(number, place->symbol ? "+0x%lx" : "0x%lx",
			place->symbol ? place->offset : place->addr);
		g_string_append(text, number);
	}
	if (place->region && place->region->module) {
		g_string_append(text, " [");
		g_string_append(text, place->region->module);
		g_string_append_c(text, ']');
	}
}
