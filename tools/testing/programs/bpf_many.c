// SPDX-License-Identifier: GPL-2.0
/*
 * One BPF program on many functions through one link, which Linux 7.3 has on x86.
 * The functions are named on standard input.
 *
 * bpf_many FENTRY|FEXIT|FSESSION COMMAND: prints the calls seen while COMMAND runs.
 * bpf_many time N: times attaching to, and detaching from, N that are usable.
 */
#include <search.h>

#include "bpf_load.h"

#define MAX_FUNCTIONS 10000

static int counter, ids[MAX_FUNCTIONS];
static unsigned int nr_ids;

static const char *name_at(unsigned int offset)
{
	return btf__name_by_offset(kernel_btf(), offset);
}

/* Debian's headers and libbpf are older than these links. */
static enum bpf_attach_type attach_type(const char *kind)
{
	int id = must(btf__find_by_name_kind(kernel_btf(), "bpf_attach_type", BTF_KIND_ENUM));
	const struct btf_type *type = btf__type_by_id(kernel_btf(), id);
	char name[64];

	snprintf(name, sizeof(name), "BPF_TRACE_%s_MULTI", kind);
	for (int i = 0; i < btf_vlen(type); i++) {
		if (!strcmp(name_at(btf_enum(type)[i].name_off), name))
			return btf_enum(type)[i].val;
	}
	errx(1, "the kernel has no %s", name);
}

static int attach(int program, enum bpf_attach_type type)
{
	const struct {
		uint32_t program, target, type, flags;
		uint64_t ids, cookies, nr;
	} link = { .program = program, .type = type, .ids = (uintptr_t)ids, .nr = nr_ids };

	return must(syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link)));
}

static bool is_usable(int id)
{
	int program = load_counter(counter, BPF_TRACE_FEXIT, id);

	return program >= 0 && !close(program);
}

static void choose_functions(unsigned int most)
{
	char name[512];

	hcreate(1 << 17);
	while (scanf("%511s", name) == 1)
		hsearch((ENTRY) { .key = strdup(name) }, ENTER);
	for (unsigned int id = 1; id < btf__type_cnt(kernel_btf()) && nr_ids < most; id++) {
		const struct btf_type *type = btf__type_by_id(kernel_btf(), id);
		ENTRY wanted = { .key = (char *)name_at(type->name_off) };

		if (btf_is_func(type) && hsearch(wanted, FIND) && is_usable(id))
			ids[nr_ids++] = id;
	}
}

static void count(const char *kind, const char *command)
{
	enum bpf_attach_type type = attach_type(kind);
	int link;

	choose_functions(MAX_FUNCTIONS);
	link = attach(must(load_counter(counter, type, 0)), type);
	expect("the command", system(command), 0);
	close(link);
	printf("%ld\n", read_counter(counter));
}

static void time_link(unsigned int wanted)
{
	enum bpf_attach_type type = attach_type("FENTRY");
	int program = must(load_counter(counter, type, 0)), link;
	uint64_t start, attached, detached;

	choose_functions(wanted < MAX_FUNCTIONS ? wanted : MAX_FUNCTIONS);
	expect("usable functions", nr_ids, wanted);
	/* Until the programs that is_usable() loaded have been freed. */
	sleep(5);

	start = now_ns();
	link = attach(program, type);
	attached = now_ns();
	close(link);
	detached = now_ns();
	printf("figure tracing_multi_attach %lu\n", attached - start);
	printf("figure tracing_multi_detach %lu\n", detached - attached);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: bpf_many FENTRY|FEXIT|FSESSION COMMAND | time N");
	counter = create_counter();
	if (!strcmp(argv[1], "time"))
		time_link(atoi(argv[2]));
	else
		count(argv[1], argv[2]);
	return 0;
}
