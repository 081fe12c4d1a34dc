// SPDX-License-Identifier: GPL-2.0
/* Runs each command that reads a file of calls, on arbitrary bytes as that file. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands/commands.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_auto(GStrv) all = g_strsplit("*", " ", 0);
	struct options options = { .output = "fuzz-calls-output" };
	int fd = memfd_create("input", 0);
	g_autofree char *why = NULL;
	struct call_file *file;

	assert(write(fd, bytes, size) == (ssize_t)size);
	file = call_file_from(fd, &why);
	if (!file)
		return 0;
	for (options.json = 0; options.json < 2; options.json++) {
		options.functions = options.json && file->summary->n_symbols ? all : NULL;
		options.last = options.json ? NULL : "3";
		options.folded = options.json;
		run_calls(&options, file);
		run_report(&options, file);
		/* These would exit. */
		if (file->summary->n_snapshots)
			run_last(&options, file);
		if (file->summary->lacks_returns)
			continue;
		run_errors(&options, file);
		run_flame(&options, file);
	}
	run_pftrace(&options, file);
	close_call_file(file);
	return 0;
}
