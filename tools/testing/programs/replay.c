// SPDX-License-Identifier: GPL-2.0
/*
 * replay [-w N] COMMAND...: copies kernel text, records while COMMAND runs, applies
 * the records in time order, and compares the copy with memory.
 * -w withholds the Nth change to a trampoline or a module, which must make the check fail.
 */
#include "text_copy.h"

#define MAX_CPUS	64
#define RING_BYTES	(8 << 20)

static struct ring rings[MAX_CPUS];
static int nr_rings;
static struct records records;

static size_t drain(void)
{
	size_t added = 0;

	for (int i = 0; i < nr_rings; i++)
		added += drain_ring(&rings[i], &records);
	return added;
}

static void start_recording(void)
{
	struct perf_event_attr attr = listener_attr();

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN) && cpu < MAX_CPUS; cpu++)
		rings[nr_rings++] = map_ring(must(perf_open(&attr, -1, cpu, -1)), RING_BYTES);
	for (int i = 0; i < nr_rings; i++)
		must(ioctl(rings[i].fd, PERF_EVENT_IOC_ENABLE, 0));
}

static int run(char **command)
{
	pid_t child = must(fork());
	int status;

	if (!child)
		must(execvp(command[0], command));
	while (!must(waitpid(child, &status, WNOHANG))) {
		drain();
		usleep(20000);
	}
	return status;
}

static int by_time(const void *a, const void *b)
{
	const struct record *left = a, *right = b;

	if (left->time != right->time)
		return left->time > right->time ? 1 : -1;
	return left->order > right->order ? 1 : -1;
}

/*
 * Other records can come at any time, and would change what -w N means from run to run: a static
 * key changes vmlinux, and a worker frees the slots of kprobes that went a while ago.
 */
static bool changes_trampoline_or_module(const struct record *record)
{
	enum owner owner = owner_at(record->addr);

	if (record->is_symbol || !record->new_len || (owner != TRAMPOLINE && owner != MODULE_TEXT))
		return false;
	/* powerpc can write a veneer with the bytes that it has already. */
	return !record->old_len || memcmp(record->old_bytes, record->new_bytes, record->new_len);
}

int main(int argc, char **argv)
{
	size_t withheld = 0, applied = 0, changes = 0;
	uint64_t copied_at;
	int status;

	if (argc > 2 && !strcmp(argv[1], "-w")) {
		withheld = atoi(argv[2]);
		argv += 2;
	}
	if (!argv[1])
		errx(2, "usage: replay [-w N] COMMAND...");

	start_recording();
	/* A change of the engine's that overlaps the copy has all its records between these two. */
	engine_state("sites");
	copy_text();
	engine_state("sites");
	copied_at = now_ns();
	status = run(argv + 1);

	/* Workers patch too. Memory counts only if no record came while it was read. */
	drain();
	do {
		await_frees();
		drain();
		qsort(records.at + applied, records.nr - applied, sizeof(*records.at), by_time);
		for (; applied < records.nr; applied++) {
			const struct record *record = &records.at[applied];

			if (!changes_trampoline_or_module(record) || ++changes != withheld)
				apply_record(record, record->time < copied_at);
		}
		read_final_text();
	} while (drain());
	compare_text();

	printf("replay: %zu records, %zu changes to trampolines or modules, ", records.nr, changes);
	printf("%lu trampolines created, %lu freed, %lu errors\n", nr_births, nr_deaths, nr_errors);
	expect("the command's status", status, 0);
	return nr_errors != 0;
}
