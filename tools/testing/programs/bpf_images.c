// SPDX-License-Identifier: GPL-2.0
/*
 * Has BPF generate the code that no tracing program needs.
 *
 * bpf_images dispatcher: runs two XDP programs through the dispatcher, on made-up packets.
 * bpf_images struct_ops: registers a TCP congestion control, and removes it again.
 * bpf_images huge_filter: gives a socket a classic filter with tens of KiB of code.
 * bpf_images tail_calls: closes ten programs with a tail call, and then deletes its target.
 * bpf_images serve: sets those up, with a subprogram, a tail call and a classic filter. For each
 *	line of input it runs them all, and prints a line.
 */
#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "bpf_load.h"

static int load_returning(enum bpf_prog_type type, int value, struct bpf_prog_load_opts *opts)
{
	const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, value },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	return must(bpf_prog_load(type, "constant", "GPL", code, 2, opts));
}

/* A test that repeats goes through the dispatcher. */
static void dispatch(int program, int verdict)
{
	char packet[64] = {};
	struct bpf_test_run_opts run = {
		.sz = sizeof(run), .data_in = packet, .data_size_in = sizeof(packet), .repeat = 2,
	};

	must(bpf_prog_test_run_opts(program, &run));
	expect("the verdict", run.retval, verdict);
}

static int struct_id(const char *name)
{
	return must(btf__find_by_name_kind(kernel_btf(), name, BTF_KIND_STRUCT));
}

static int member_index(int id, const char *name)
{
	const struct btf_type *type = btf__type_by_id(kernel_btf(), id);

	for (int i = 0; i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(kernel_btf(), btf_members(type)[i].name_off), name))
			return i;
	}
	errx(1, "there is no member %s", name);
}

static size_t member_offset(int id, const char *name)
{
	return btf_member_bit_offset(btf__type_by_id(kernel_btf(), id), member_index(id, name)) / 8;
}

/* The map wants BTF of the program's own, though nothing in it is used. */
static int load_any_btf(void)
{
	struct btf *btf = btf__new_empty();

	must(btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED));
	must(btf__load_into_kernel(btf));
	return btf__fd(btf);
}

/* Returns the map. */
static int register_congestion_control(void)
{
	static const char * const callbacks[] = { "ssthresh", "cong_avoid", "undo_cwnd", "init" };
	int value_id = struct_id("bpf_struct_ops_tcp_congestion_ops");
	int ops_id = struct_id("tcp_congestion_ops"), key = 0, map;
	size_t size = btf__resolve_size(kernel_btf(), value_id);
	char *value = memset(grown(NULL, size), 0, size);
	char *ops = value + member_offset(value_id, "data");
	struct bpf_map_create_opts map_opts = {
		.sz = sizeof(map_opts),
		.btf_fd = load_any_btf(),
		.btf_vmlinux_value_type_id = value_id,
	};

	sprintf(ops + member_offset(ops_id, "name"), "pt_test");
	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		LIBBPF_OPTS(bpf_prog_load_opts, opts, .attach_btf_id = ops_id,
			    .expected_attach_type = member_index(ops_id, callbacks[i]));

		*(long *)(ops + member_offset(ops_id, callbacks[i])) =
			load_returning(BPF_PROG_TYPE_STRUCT_OPS, 2, &opts);
	}
	map = must(bpf_map_create(BPF_MAP_TYPE_STRUCT_OPS, "pt_test", sizeof(key), size, 1,
				  &map_opts));
	must(bpf_map_update_elem(map, &key, value, 0));
	return map;
}

/* The program jumps to the first program of @table. */
static int load_tail_caller(int table)
{
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, table },
		{},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_tail_call },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, XDP_ABORTED },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	return must(bpf_prog_load(BPF_PROG_TYPE_XDP, "jumper", "GPL", code, 6, NULL));
}

static int load_with_subprogram(void)
{
	const struct bpf_insn code[] = {
		{ BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 1 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, XDP_PASS },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};

	return must(bpf_prog_load(BPF_PROG_TYPE_XDP, "caller", "GPL", code, 4, NULL));
}

/* Each connection to it runs the filter. */
static int listen_with_filter(struct sockaddr_in *address)
{
	struct sock_filter accept_all = BPF_STMT(BPF_RET | BPF_K, ~0);
	const struct sock_fprog filter = { 1, &accept_all };
	int server = must(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t len = sizeof(*address);

	must(setsockopt(server, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)));
	must(bind(server, address, len));
	must(getsockname(server, address, &len));
	must(listen(server, 1));
	return server;
}

static void attach_huge_filter(void)
{
	enum { LENGTH = 1000 };
	static struct sock_filter code[LENGTH];
	const struct sock_fprog filter = { LENGTH, code };

	for (size_t i = 0; i < LENGTH; i++)
		code[i] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, i);
	code[LENGTH - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_A, 0);
	/* The limit on a socket's options may refuse it, but only after it has been compiled. */
	if (setsockopt(must(socket(AF_INET, SOCK_DGRAM, 0)), SOL_SOCKET, SO_ATTACH_FILTER, &filter,
		       sizeof(filter)) && errno != ENOMEM)
		err(1, "SO_ATTACH_FILTER");
}

static int create_table(void)
{
	return must(bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "table", 4, 4, 1, NULL));
}

/*
 * To delete the target takes a grace period for each caller. So the last deletion is still patching
 * the callers when the kernel starts to free them.
 */
static void free_while_patched(void)
{
	enum { CALLERS = 10 };
	int table = create_table(), callee = load_with_subprogram(), key = 0, callers[CALLERS];

	for (int i = 0; i < CALLERS; i++)
		callers[i] = load_tail_caller(table);
	must(bpf_map_update_elem(table, &key, &callee, 0));
	for (int i = CALLERS - 1; i >= 0; i--)
		close(callers[i]);
	must(bpf_map_delete_elem(table, &key));
}

static void serve(void)
{
	int table = create_table(), key = 0;
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int callee = load_with_subprogram(), caller;
	int server = listen_with_filter(&address), map = register_congestion_control();

	must(bpf_map_update_elem(table, &key, &callee, 0));
	caller = load_tail_caller(table);
	while (getchar() == '\n') {
		/* To close with a reset leaves nothing that holds the congestion control. */
		const struct linger reset = { .l_onoff = 1 };
		int client = must(socket(AF_INET, SOCK_STREAM, 0));

		must(setsockopt(client, IPPROTO_TCP, TCP_CONGESTION, "pt_test", strlen("pt_test")));
		must(setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
		must(connect(client, &address, sizeof(address)));
		close(must(accept(server, NULL, NULL)));
		close(client);

		/* On x86, each change of the table patches the caller. */
		dispatch(caller, XDP_PASS);
		must(bpf_map_delete_elem(table, &key));
		dispatch(caller, XDP_ABORTED);
		must(bpf_map_update_elem(table, &key, &callee, 0));
		must(write(STDOUT_FILENO, "\n", 1));
	}
	must(bpf_map_delete_elem(map, &key));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "dispatcher")) {
		dispatch(load_returning(BPF_PROG_TYPE_XDP, XDP_PASS, NULL), XDP_PASS);
		dispatch(load_returning(BPF_PROG_TYPE_XDP, XDP_DROP, NULL), XDP_DROP);
	} else if (argc == 2 && !strcmp(argv[1], "struct_ops")) {
		must(bpf_map_delete_elem(register_congestion_control(), &(int) { 0 }));
	} else if (argc == 2 && !strcmp(argv[1], "huge_filter")) {
		attach_huge_filter();
	} else if (argc == 2 && !strcmp(argv[1], "tail_calls")) {
		free_while_patched();
	} else if (argc == 2 && !strcmp(argv[1], "serve")) {
		serve();
	} else {
		errx(2, "usage: bpf_images dispatcher | struct_ops | huge_filter | tail_calls | serve");
	}
	return 0;
}
