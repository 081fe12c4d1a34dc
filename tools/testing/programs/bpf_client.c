// SPDX-License-Identifier: GPL-2.0
/*
 * BPF programs that count their calls, loaded through libbpf.
 *
 * bpf_client count KIND FUNCTION COMMAND: prints the calls seen while COMMAND runs.
 *	KIND is fentry, fexit, multi with a list of functions and commas, or glob.
 * bpf_client time KIND N: times attaching to, and detaching from, the first N
 *	usable functions named on standard input.
 */
#include <fnmatch.h>

#include "bpf_load.h"

#define MAX_FUNCTIONS 5000

static int counter;

/* Without a @function, for kprobe.multi. */
static int load_counter(enum bpf_attach_type attach, const char *function)
{
	const struct bpf_insn code[] = {
		/* r1 = &counter[0] */
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, counter },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_ATOMIC, BPF_REG_1, BPF_REG_0, 0, BPF_ADD },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach);
	size_t nr = sizeof(code) / sizeof(*code);

	return function ? load_for(attach, function, 0, code, nr) :
			  bpf_prog_load(BPF_PROG_TYPE_KPROBE, "counter", "GPL", code, nr, &opts);
}

static int attach_multi(int program, const char **functions, int nr)
{
	LIBBPF_OPTS(bpf_link_create_opts, opts, .kprobe_multi.syms = functions,
		    .kprobe_multi.cnt = nr);

	return must(bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts));
}

/* As newer versions of libbpf do, by the addresses that tracefs lists. */
static int attach_glob(int program, const char *glob)
{
	FILE *file = open_text(TRACEFS "available_filter_functions_addrs");
	static unsigned long addrs[MAX_FUNCTIONS];
	struct bpf_link_create_opts opts = { .sz = sizeof(opts), .kprobe_multi.addrs = addrs };
	char name[512];
	int nr = 0;

	while (nr < MAX_FUNCTIONS && fscanf(file, "%lx %511s%*[^\n]", &addrs[nr], name) == 2)
		nr += !fnmatch(glob, name, 0);
	opts.kprobe_multi.cnt = nr;
	fclose(file);
	return must(bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts));
}

static int load_multi(void)
{
	return must(load_counter(BPF_TRACE_KPROBE_MULTI, NULL));
}

static void count(const char *kind, char *list, const char *command)
{
	enum bpf_attach_type attach = strcmp(kind, "fexit") ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT;
	const char *functions[8];
	int key = 0, nr = 0, link;
	long calls;

	while (list && nr < 8)
		functions[nr++] = strsep(&list, ",");
	if (!strcmp(kind, "multi"))
		link = attach_multi(load_multi(), functions, nr);
	else if (!strcmp(kind, "glob"))
		link = attach_glob(load_multi(), *functions);
	else
		link = must(bpf_link_create(must(load_counter(attach, *functions)), 0, attach, NULL));
	expect("the command", system(command), 0);
	close(link);
	must(bpf_map_lookup_elem(counter, &key, &calls));
	printf("%ld\n", calls);
}

static void time_links(bool multi, int wanted)
{
	static const char *functions[MAX_FUNCTIONS];
	static int programs[MAX_FUNCTIONS], links[MAX_FUNCTIONS];
	uint64_t start, attached, detached;
	char name[512];
	int nr = 0;

	while (nr < wanted && nr < MAX_FUNCTIONS && scanf("%511s", name) == 1) {
		functions[nr] = strdup(name);
		programs[nr] = multi ? 0 : load_counter(BPF_TRACE_FENTRY, name);
		nr += programs[nr] >= 0;
	}
	expect("usable functions", nr, wanted);
	if (multi)
		programs[0] = load_multi();

	start = now_ns();
	for (int i = 0; i < (multi ? 1 : nr); i++)
		links[i] = multi ? attach_multi(programs[0], functions, nr) :
				   must(bpf_link_create(programs[i], 0, BPF_TRACE_FENTRY, NULL));
	attached = now_ns();
	for (int i = 0; i < (multi ? 1 : nr); i++)
		close(links[i]);
	/* Before printf(), which may page code in from the host and so warp the clock. */
	detached = now_ns();
	printf("figure %s_attach %lu\n", multi ? "multi" : "fentry", attached - start);
	printf("figure %s_detach %lu\n", multi ? "multi" : "fentry", detached - attached);
}

int main(int argc, char **argv)
{
	counter = must(bpf_map_create(BPF_MAP_TYPE_ARRAY, "calls", sizeof(int), sizeof(long), 1,
				      NULL));
	if (argc == 5 && !strcmp(argv[1], "count"))
		count(argv[2], argv[3], argv[4]);
	else if (argc == 4 && !strcmp(argv[1], "time"))
		time_links(!strcmp(argv[2], "multi"), atoi(argv[3]));
	else
		errx(2, "usage: bpf_client count KIND FUNCTION COMMAND | time KIND N");
	return 0;
}
