// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "calls/rescue.h"
#include "common/output.h"
#include "instance.h"
#include "names.h"
#include "tracefs.h"
#include "users.h"

bool is_instance(const char *path)
{
	struct statfs about;

	return !statfs(path, &about) && about.f_type == TRACEFS_MAGIC;
}

/* Returns false if there is no such CPU. */
static bool copy_ring(struct rescue *rescue, const char *folder, unsigned int cpu)
{
	g_autofree char *path = g_strdup_printf("%s/per_cpu/cpu%u/flight_raw", folder, cpu);
	FILE *file = fopen(path, "re");
	union block block, next;
	bool has_block;

	if (!file && (errno == ENOENT || errno == ENOTDIR) && !cpu)
		fail("%s is not the folder of an instance, or the kernel has no flight recorder",
		     folder);
	if (!file && errno == ENOENT)
		return false;
	has_block = file && fread(&block, sizeof(block), 1, file);
	/* A block that is still being filled can come twice. */
	for (; has_block && fread(&next, sizeof(next), 1, file); block = next) {
		if (next.header.number != block.header.number)
			rescue_block(rescue, &block);
	}
	if (file && ferror(file) && errno == ENODEV)
		fail("no flight recorder runs in %s, and it has no calls from the last boot", folder);
	if (!file || ferror(file))
		fail("%s: %s", path, g_strerror(errno));
	if (has_block)
		rescue_block(rescue, &block);
	fclose(file);
	return true;
}

static struct poketrace_ending ending_in(char **lines)
{
	struct poketrace_ending ending = {};

	for (char **line = lines; line && *line; line++) {
		if (sscanf(*line, "crash %u %u %u %llu", &ending.cpu, &ending.pid, &ending.epoch,
			   &ending.time) == 4)
			ending.kind = POKETRACE_ENDED_BY_CRASH;
		if (ending.nr_open < POKETRACE_MOST_OPEN_CALLS)
			ending.nr_open +=
				sscanf(*line, "open %llx", &ending.open[ending.nr_open]) == 1;
	}
	return ending;
}

void copy_instance(struct writer *writer, const char *path)
{
	g_auto(GStrv) last_boot = read_lines(path, "flight_last_boot", NULL);
	const struct poketrace_ending ending = ending_in(last_boot);
	g_autofree struct rescue *rescue = g_new(struct rescue, 1);
	StoredSummary *summary = &writer->summary;
	struct utsname system;

	begin_rescue(rescue, writer);
	for (unsigned int cpu = 0; copy_ring(rescue, path, cpu); cpu++)
		continue;
	end_rescue(rescue, &ending);
	uname(&system);
	summary->machine = g_strdup(system.machine);
	summary->release = g_strdup(system.release);
	summary->lacks_switches = !rescue->has_switches;
	check_addresses_are_shown();
	if (!last_boot || !*last_boot || !**last_boot) {
		add_names(summary, find_tracefs());
		return;
	}
	add_names_of_last_boot(summary, find_tracefs(), last_boot);
	if (!last_boot[1] || !g_str_has_suffix(last_boot[1], " vmlinux"))
		note("the last boot ran another kernel, so its calls in vmlinux have no names");
}
