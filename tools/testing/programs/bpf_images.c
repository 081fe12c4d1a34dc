// SPDX-License-Identifier: GPL-2.0
/*
 * Has BPF generate the code that no tracing program needs.
 *
 * bpf_images dispatcher: runs two XDP programs through the dispatcher, on made-up packets.
 * bpf_images struct_ops: registers a TCP congestion control, and removes it again.
 */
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
static void dispatch(int verdict)
{
	char packet[64] = {};
	struct bpf_test_run_opts run = {
		.sz = sizeof(run), .data_in = packet, .data_size_in = sizeof(packet), .repeat = 2,
	};

	must(bpf_prog_test_run_opts(load_returning(BPF_PROG_TYPE_XDP, verdict, NULL), &run));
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

static void register_congestion_control(void)
{
	static const char * const callbacks[] = { "ssthresh", "cong_avoid", "undo_cwnd" };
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
	must(bpf_map_delete_elem(map, &key));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "dispatcher")) {
		dispatch(XDP_PASS);
		dispatch(XDP_DROP);
	} else if (argc == 2 && !strcmp(argv[1], "struct_ops")) {
		register_congestion_control();
	} else {
		errx(2, "usage: bpf_images dispatcher | struct_ops");
	}
	return 0;
}
