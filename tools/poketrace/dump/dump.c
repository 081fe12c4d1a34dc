// SPDX-License-Identifier: GPL-2.0
/* Finds a recorder in a dump of memory, and copies its rings into a file of calls. */
#include "calls/rescue.h"
#include "common/output.h"
#include "common/units.h"
#include "dump.h"
#include "names.h"
#include "tasks.h"

#define TOP_LEVEL	"/"
#define LONGEST_NAME	255
/* A ring whose size is damaged could otherwise take hours. */
#define MOST_MISSING	1024

enum side { LIVE, SNAPSHOT };

struct recorder {
	const struct dump *dump;
	uint64_t address;
};

/* For a word without which the rings would merely seem to be empty. */
static uint64_t needed_word(const struct dump *dump, uint64_t address)
{
	uint64_t value;

	if (!read_memory(dump, address, &value, sizeof(value)))
		fail("%s lacks pages of the kernel's own data; was makedumpfile too old for it?",
		     dump->path);
	return value;
}

static uint64_t field_of(const struct recorder *recorder, uint32_t offset)
{
	return needed_word(recorder->dump, recorder->address + offset);
}

static char *name_of(const struct recorder *recorder)
{
	const struct dump *dump = recorder->dump;
	const uint64_t instance = field_of(recorder, dump->anchor.at.flight_instance);
	const uint64_t name = read_word(dump, instance + dump->anchor.at.instance_name);

	return name ? read_string(dump, name, LONGEST_NAME) : g_strdup(TOP_LEVEL);
}

/* The slots of the graph come last, and in each half an earlier recorder tends to come first. */
static struct recorder choose(const struct dump *dump, const char *instance)
{
	const size_t nr_slots = dump->anchor.nr_flights;
	g_autoptr(GString) others = g_string_new(NULL);
	struct recorder chosen = { dump };

	for (size_t i = 0; i < nr_slots; i++) {
		const size_t slot = (i + nr_slots / 2) % nr_slots;
		const struct recorder each = {
			dump, needed_word(dump, dump->anchor.flights + slot * sizeof(uint64_t))
		};
		g_autofree char *name = each.address ? name_of(&each) : NULL;

		if (name && !chosen.address && (!instance || !strcmp(name, instance)))
			chosen = each;
		else if (name)
			g_string_append_printf(others, "%s%s", others->len ? ", " : "", name);
	}
	if (others->len && !chosen.address)
		fail("no recorder ran in the instance '%s'; --instance takes %s", instance,
		     others->str);
	if (others->len && !instance)
		note("these are the calls of the instance '%s'; --instance also takes %s",
		     name_of(&chosen), others->str);
	return chosen;
}

static uint64_t part_of(const struct recorder *recorder, unsigned int cpu)
{
	const uint64_t parts = field_of(recorder, recorder->dump->anchor.at.flight_cpu_parts);

	return needed_word(recorder->dump, parts + cpu * sizeof(uint64_t));
}

static struct poketrace_ending ending_of(const struct recorder *recorder, enum side side)
{
	const uint64_t endings = recorder->address + recorder->dump->anchor.at.flight_endings;
	struct poketrace_ending ending;

	read_memory(recorder->dump, endings + side * sizeof(ending), &ending, sizeof(ending));
	return ending;
}

/* The block after the head may be half made, so it is left out. */
static void copy_ring(struct rescue *rescue, const struct dump *dump, uint64_t ring,
		      unsigned int cpu)
{
	const struct poketrace_fields *at = &dump->anchor.at;
	const uint64_t head = needed_word(dump, ring + at->ring_head);
	const uint64_t blocks = read_word(dump, ring + at->ring_blocks);
	const uint64_t nr_blocks = read_int(dump, ring + at->ring_nr_blocks);
	uint64_t number = read_word(dump, ring + at->ring_oldest), nr_missing = 0;
	union block block;

	if (nr_blocks < 3)
		return;
	rescue->snapshot->dropped += read_word(dump, ring + at->ring_dropped);
	number = MAX(number, head - MIN(head, nr_blocks - 2));
	for (; number <= head && nr_missing < MOST_MISSING; number++) {
		read_memory(dump, blocks + number % nr_blocks * sizeof(block), &block,
			    sizeof(block));
		if (block.header.number != number || block.header.cpu != cpu) {
			block.header = (struct poketrace_block) { .cpu = cpu };
			nr_missing++;
		}
		rescue_block(rescue, &block);
	}
}

static void copy_side(struct writer *writer, const struct recorder *recorder, enum side side)
{
	const struct poketrace_ending ending = ending_of(recorder, side);
	g_autofree struct rescue *rescue = g_new(struct rescue, 1);
	const struct dump *dump = recorder->dump;
	const struct poketrace_fields *at = &dump->anchor.at;
	const uint64_t mark = field_of(recorder, at->flight_mark);

	begin_rescue(rescue, writer);
	for (unsigned int cpu = 0; cpu < dump->anchor.nr_cpus; cpu++) {
		const uint64_t part = part_of(recorder, cpu);
		const uint64_t ring = read_word(dump, part + at->part_rings + side * sizeof(ring));

		if (ring)
			copy_ring(rescue, dump, ring, cpu);
		if (side == LIVE)
			add_task(rescue->snapshot, dump, mark,
				 read_word(dump, part + at->part_idle), cpu);
	}
	if (side == LIVE)
		add_tasks(rescue->snapshot, dump, mark);
	/* After a fault, the CPUs are only where the kernel has stopped them. */
	if (side == LIVE && ending.kind != POKETRACE_ENDED_BY_CRASH)
		add_places(rescue->snapshot, dump);
	end_rescue(rescue, &ending);
}

static void copy_recorder(struct writer *writer, const struct recorder *recorder,
			  const char *snapshot)
{
	const bool has_warned = ending_of(recorder, SNAPSHOT).kind == POKETRACE_ENDED_BY_WARNING;
	const uint64_t only =
		snapshot ? parse_number("--snapshot", snapshot, 1, 1 + has_warned) : 0;

	writer->summary.lacks_switches =
		!(uint8_t)field_of(recorder, recorder->dump->anchor.at.flight_has_switches);
	if (has_warned && only != 2)
		copy_side(writer, recorder, SNAPSHOT);
	if (!has_warned || only != 1)
		copy_side(writer, recorder, LIVE);
}

void copy_dump(struct writer *writer, const char *path, const struct dump_wish *wish)
{
	static const char no_recorder[] =
		"no flight recorder was running in %s; boot with poketrace_flight, or start one";
	StoredSummary *summary = &writer->summary;
	struct recorder recorder;
	struct dump dump;

	open_dump(&dump, path);
	summary->machine = g_strdup(dump.anchor.machine);
	summary->release = g_strdup(dump.anchor.release);
	recorder = choose(&dump, wish->instance);
	if (!recorder.address && wish->needs_recorder)
		fail(no_recorder, path);
	add_dump_names(summary, &dump);
	if (recorder.address) {
		copy_recorder(writer, &recorder, wish->snapshot);
	} else {
		note(no_recorder, path);
		add_places(add_message(summary, snapshots, stored_snapshot__init), &dump);
	}
	close_dump_file(dump.file);
}
