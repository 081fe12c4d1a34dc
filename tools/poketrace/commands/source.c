// SPDX-License-Identifier: GPL-2.0
/* Also poketrace extract, which keeps the file that the other commands make for themselves. */
#include <errno.h>
#include <unistd.h>

#include "common/units.h"
#include "dump/dump.h"
#include "running/instance.h"
#include "source.h"

static const char *file_of(const char *path)
{
	return strcmp(path, "-") ? path : "/dev/stdin";
}

bool has_rings(const char *path)
{
	return is_instance(path) || is_dump(file_of(path));
}

static void copy_rings(struct writer *writer, const char *path, const struct dump_wish *wish)
{
	if (!is_instance(path)) {
		copy_dump(writer, file_of(path), wish);
		return;
	}
	if (wish->instance)
		fail("--instance is for a dump; here the folder says which it is");
	if (wish->snapshot)
		parse_number("--snapshot", wish->snapshot, 1, 1);
	copy_instance(writer, path);
}

struct call_file *open_calls(const struct options *options, const char *path, bool needs_recorder)
{
	static struct writer writer;
	struct call_file *file;
	char *why;

	if (!has_rings(path)) {
		file = open_call_file(path);
		if (options->instance)
			fail("--instance is for a dump, and a recording has only one recorder's calls");
		return file;
	}
	begin_writing(&writer, NULL);
	copy_rings(&writer, path, &(struct dump_wish) { options->instance, NULL, needs_recorder });
	end_writing(&writer);
	file = call_file_from(fileno(writer.file), &why);
	if (!file)
		fail("%s %s", path, why);
	return file;
}

enum status run_extract(const struct options *options, struct replay *unused)
{
	const char *path = *options->operands;
	static struct writer writer;

	if (access(file_of(path), R_OK))
		fail("%s: %s", path, g_strerror(errno));
	if (!has_rings(path))
		fail("%s is %s", path, is_call_file(path) ? "a file of calls already" :
		     "neither a dump of memory nor the folder of an instance");
	begin_writing(&writer, options->output);
	copy_rings(&writer, path,
		   &(struct dump_wish) { options->instance, options->snapshot, true });
	if (!writer.nr_records)
		fail("the recorder's rings are empty, so there is nothing to save");
	end_writing(&writer);
	begin_output(options->json);
	if (options->json) {
		print_member("file", json_text(writer.path));
		print_member("bytes", json_integer(writer.size));
		print_member("records", json_integer(writer.nr_records));
	} else {
		print_text(writer.path, PLAIN, 0);
		fprintf(out, " has %lu calls and returns, in %s\n", writer.nr_records,
			size_text(writer.size));
	}
	return end_output(STATUS_OK, NULL);
}
