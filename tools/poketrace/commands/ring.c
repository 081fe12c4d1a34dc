// SPDX-License-Identifier: GPL-2.0
/* poketrace ring: the records in a raw copy of a flight recorder's rings. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "ring/decode.h"
#include "reading.h"

#define NAME_BYTES	sizeof(((struct poketrace_name_cell *)0)->name)

struct reading {
	bool json;
	/* For each CPU, the number of the record that is to come next. */
	GHashTable *next_numbers;
	unsigned long nr_damaged;
};

static json_t *json_record(const struct poketrace_decoder *record, bool is_return, const char *name)
{
	json_t *item = json_pack("{sssIsIsbsisosssI}", "what", is_return ? "return" : "call",
				 "cpu", (json_int_t)record->block->cpu,
				 "time", (json_int_t)record->time, "exact", record->is_timed,
				 "pid", record->pid, "task", json_text(name),
				 "level", level_name(record->level),
				 "epoch", (json_int_t)record->epoch);

	json_object_set_new(item, "function", json_address(record->function));
	if (record->block->flags & POKETRACE_BLOCK_GRAPH)
		json_object_set_new(item, "depth", json_integer(record->depth));
	if (!is_return && record->caller)
		json_object_set_new(item, "caller", json_address(record->caller));
	if (is_return)
		json_object_set_new(item, "value", json_address(record->value));
	if (is_return && record->is_timed)
		json_object_set_new(item, "nanoseconds", json_integer(record->nanoseconds));
	return item;
}

static void print_record(const struct poketrace_decoder *record, bool is_return, const char *name)
{
	char time[TIME_SIZE];

	fprintf(out, "%s%s %3u %7u ", record->is_timed ? " " : ">", format_time(time, record->time),
		record->block->cpu, record->pid);
	print_text(name ?: "?", PLAIN, NAME_BYTES);
	fprintf(out, " %-7s %*s%s %llx", level_name(record->level), 2 * MIN(record->depth, 128), "",
		is_return ? "return" : "call", record->function);
	if (!is_return && record->caller)
		fprintf(out, " from %llx", record->caller);
	if (is_return)
		fprintf(out, " value %llx", record->value);
	if (is_return && record->is_timed)
		fprintf(out, " after %llu ns", record->nanoseconds);
	putc('\n', out);
}

static void print_loss(struct reading *reading, unsigned int cpu, uint64_t nr)
{
	if (reading->json)
		print_item(json_pack("{sssIsI}", "what", "lost", "cpu", (json_int_t)cpu, "records",
				     (json_int_t)nr));
	else
		fprintf(out, "CPU %u lost %" PRIu64 " records\n", cpu, nr);
}

/*
 * A block that was still being filled can come twice, so records that were shown are passed over.
 */
static void print_block(struct reading *reading, struct poketrace_decoder *record)
{
	const struct poketrace_block *block = record->block;
	void *cpu = GUINT_TO_POINTER(block->cpu);
	uint64_t next = GPOINTER_TO_SIZE(g_hash_table_lookup(reading->next_numbers, cpu));
	enum poketrace_decoded kind;

	if (block->first > next)
		print_loss(reading, block->cpu, block->first - next);
	while ((kind = poketrace_decode(record)) < POKETRACE_DECODED_END) {
		g_autofree char *name = g_strndup(record->name, NAME_BYTES);

		if (record->next_number <= next || kind == POKETRACE_DECODED_SWITCH)
			continue;
		if (reading->json)
			print_item(json_record(record, kind == POKETRACE_DECODED_RETURN, name));
		else
			print_record(record, kind == POKETRACE_DECODED_RETURN, name);
	}
	reading->nr_damaged += kind == POKETRACE_DECODED_DAMAGE;
	g_hash_table_insert(reading->next_numbers, cpu,
			    GSIZE_TO_POINTER(MAX(next, record->next_number)));
}

static void check_first_block(const char *path, const struct poketrace_block *block, size_t size)
{
	struct poketrace_decoder decoder;
	enum poketrace_block_fault fault = poketrace_decoder_start(&decoder, block);

	if (!size)
		fail("%s is empty: the ring had no records", path);
	if (fault == POKETRACE_BLOCK_IS_FOREIGN)
		fail("%s is no copy of per_cpu/cpuN/flight_raw", path);
	if (fault == POKETRACE_BLOCK_HAS_OTHER_VERSION)
		fail("%s has format version %u, and this program reads version %u", path,
		     block->version, POKETRACE_RING_VERSION);
}

enum status run_ring(const struct options *options, struct replay *unused)
{
	g_autoptr(GHashTable) next_numbers = g_hash_table_new(NULL, NULL);
	g_autofree struct poketrace_block *block = g_malloc0(POKETRACE_BLOCK_BYTES);
	struct reading reading = { options->json, next_numbers };
	const char *path = *options->operands;
	FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
	struct poketrace_decoder decoder;
	size_t size = file ? fread(block, 1, POKETRACE_BLOCK_BYTES, file) : 0;

	if (!file || ferror(file))
		fail("%s: %s", path, strerror(errno));
	check_first_block(path, block, size);
	begin_output(options->json);
	if (options->json)
		begin_list("records");
	for (; size == POKETRACE_BLOCK_BYTES && !ferror(out);
	     size = fread(block, 1, POKETRACE_BLOCK_BYTES, file)) {
		if (poketrace_decoder_start(&decoder, block))
			reading.nr_damaged++;
		else
			print_block(&reading, &decoder);
	}
	if (options->json)
		end_list();
	if (ferror(file))
		return end_output(STATUS_ERROR, "the file could not be read to its end");
	if (file != stdin)
		fclose(file);
	if (size % POKETRACE_BLOCK_BYTES)
		return end_output(STATUS_ERROR, "the file ends in the middle of a block");
	return end_output(reading.nr_damaged ? STATUS_ERROR : STATUS_OK,
			  reading.nr_damaged ? "some blocks are damaged, and were left out" : NULL);
}
