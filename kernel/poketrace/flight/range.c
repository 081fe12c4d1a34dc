// SPDX-License-Identifier: GPL-2.0
/* Divides the memory of a persistent instance between Linux's buffer and a recorder. */
#include <linux/kallsyms.h>

#include "range.h"
#include "ring.h"

#define RANGE_MAGIC	0x746867696c666b70	/* "pkflight" */
#define RANGE_VERSION	1
/* Linux's buffer needs three pages for each CPU, and up to two more for its own accounts. */
#define PAGES_FOR_A_CPU	5

static_assert(sizeof(struct poketrace_range) <= POKETRACE_BLOCK_BYTES);

static unsigned long events_bytes(const struct trace_array *tr)
{
	return round_down(tr->range_addr_size / 4, PAGE_SIZE);
}

static unsigned long names_bytes(const struct trace_array *tr)
{
	return round_down(tr->range_addr_size / 8, POKETRACE_BLOCK_BYTES);
}

struct poketrace_kept_names *poketrace_range_names(const struct trace_array *tr)
{
	return (void *)tr->range_addr_start + events_bytes(tr);
}

size_t poketrace_range_names_room(const struct trace_array *tr)
{
	return names_bytes(tr) - sizeof(struct poketrace_kept_names);
}

unsigned long poketrace_range_nr_blocks(const struct trace_array *tr, unsigned int nr_cpus)
{
	unsigned long bytes = tr->range_addr_size - events_bytes(tr) - names_bytes(tr);

	return min((bytes / POKETRACE_BLOCK_BYTES - 1) / nr_cpus, UINT_MAX);
}

void *poketrace_range_blocks(const struct trace_array *tr, unsigned int nr_cpus, int cpu)
{
	return (void *)poketrace_range_names(tr) + names_bytes(tr) +
	       cpu * poketrace_range_nr_blocks(tr, nr_cpus) * POKETRACE_BLOCK_BYTES;
}

struct poketrace_range *poketrace_range_at(const struct trace_array *tr)
{
	return (void *)tr->range_addr_start - POKETRACE_BLOCK_BYTES +
	       round_down(tr->range_addr_size, POKETRACE_BLOCK_BYTES);
}

/* Then the rings have enough too. */
bool poketrace_range_is_large_enough(const struct trace_array *tr)
{
	return events_bytes(tr) / PAGE_SIZE >= PAGES_FOR_A_CPU * (nr_cpu_ids + 1);
}

static struct poketrace_range *marked_range(const struct trace_array *tr)
{
	if (!tr->range_addr_start || !poketrace_range_is_large_enough(tr) ||
	    poketrace_range_at(tr)->magic != RANGE_MAGIC)
		return NULL;
	return poketrace_range_at(tr);
}

/* Returns NULL unless the memory of @tr is divided, in a way that this kernel can use. */
struct poketrace_range *poketrace_range_found(const struct trace_array *tr)
{
	struct poketrace_range *range = marked_range(tr);

	if (!range || range->version != RANGE_VERSION || range->bytes != tr->range_addr_size ||
	    !range->nr_cpus ||
	    poketrace_range_nr_blocks(tr, range->nr_cpus) < POKETRACE_FEWEST_BLOCKS)
		return NULL;
	return range;
}

/* The tracing core asks how much of a persistent instance's memory its buffer is to have. */
unsigned long poketrace_flight_leaves(const struct trace_array *tr, unsigned long bytes)
{
	struct poketrace_range *range = marked_range(tr);

	if (poketrace_range_found(tr))
		return events_bytes(tr);
	if (range) {
		pr_warn("poketrace: %s: the last boot's calls have another format or size, and are dropped\n",
			tr->name);
		range->magic = 0;
	}
	return bytes;
}

/* The first time, this empties Linux's buffer, as the start of any tracer does. */
int poketrace_range_divide(struct trace_array *tr)
{
	struct array_buffer *events = &tr->array_buffer;
	int cpu, err = poketrace_buffer_shorten(events->buffer, events_bytes(tr));

	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(events->data, cpu)->entries = ring_buffer_size(events->buffer, 0);
	return 0;
}

static void get_build_id(u8 *id)
{
	memset(id, 0, BUILD_ID_SIZE_MAX);
	build_id_parse_buf(__start_notes, id, __stop_notes - __start_notes);
}

bool poketrace_range_is_of_this_build(const struct poketrace_range *range)
{
	u8 id[BUILD_ID_SIZE_MAX];

	get_build_id(id);
	return !memcmp(id, range->build_id, sizeof(id));
}

/* Wipes what the last recorder has left. No recorder of @tr is running. */
void poketrace_range_begin(struct trace_array *tr)
{
	struct poketrace_kept_names *names = poketrace_range_names(tr);
	struct poketrace_range *range = poketrace_range_at(tr);

	*range = (struct poketrace_range) {
		.magic = RANGE_MAGIC,
		.version = RANGE_VERSION,
		.bytes = tr->range_addr_size,
		.nr_cpus = nr_cpu_ids,
		.text = (unsigned long)_stext,
	};
	get_build_id(range->build_id);
	for (void *block = names; block < (void *)range; block += POKETRACE_BLOCK_BYTES) {
		memset(block, 0, POKETRACE_BLOCK_BYTES);
		cond_resched();
	}
	names->hash = poketrace_hash_names(names);
	/* The next boot reads this. After a reset here, it must not take old blocks for new. */
	smp_store_release(&range->has_calls, true);
}
