// SPDX-License-Identifier: GPL-2.0
/*
 * A filter for perf script --dlfilter, which prints what perf itself knows. For a sample, that is
 * its time, its address and the code there. For an instruction trace, it is the name of each
 * function outside vmlinux that the trace branches from, once.
 */
#include <perf/perf_dlfilter.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#define X86_MODULES 0xffffffffc0000000

struct perf_dlfilter_fns perf_dlfilter_fns;

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void print_name(void *context)
{
	const char *name = perf_dlfilter_fns.resolve_ip(context)->sym ?: "[unknown]";
	static void *seen;

	if (!tfind(name, &seen, compare) && tsearch(strdup(name), &seen, compare))
		printf("name %s\n", name);
}

static void print_code(const struct perf_dlfilter_sample *sample, void *context)
{
	unsigned char code[16];
	int len = perf_dlfilter_fns.object_code(context, sample->ip, code, sizeof(code));

	printf("code %llu %llx ", sample->time, sample->ip);
	for (int i = 0; i < len; i++)
		printf("%02x", code[i]);
	putchar('\n');
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *context)
{
	if (!sample->flags)
		print_code(sample, context);
	else if (sample->ip >= X86_MODULES)
		print_name(context);
	return 1;
}
