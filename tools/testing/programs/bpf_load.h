/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_BPF_LOAD_H
#define _POKETRACE_TEST_BPF_LOAD_H

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "util.h"

#ifdef __x86_64__
#define PRCTL "__x64_sys_prctl"
#else
#define PRCTL "sys_prctl"
#endif

static inline const struct btf *kernel_btf(void)
{
	static struct btf *btf;

	btf = btf ?: btf__load_vmlinux_btf();
	if (!btf)
		err(1, "the kernel's BTF");
	return btf;
}

static inline int function_id(const char *function)
{
	return btf__find_by_name_kind(kernel_btf(), function, BTF_KIND_FUNC);
}

/* Loads a program that a trampoline on the function @id is to call. Negative on failure. */
static inline int load_for(enum bpf_attach_type attach, int id, unsigned int flags,
			   const struct bpf_insn *code, size_t nr)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach, .prog_flags = flags);

	if (id < 0)
		return id;
	opts.attach_btf_id = id;
	return bpf_prog_load(attach == BPF_LSM_MAC ? BPF_PROG_TYPE_LSM : BPF_PROG_TYPE_TRACING,
			     "test", "GPL", code, nr, &opts);
}

static inline int create_counter(void)
{
	return must(bpf_map_create(BPF_MAP_TYPE_ARRAY, "calls", sizeof(int), sizeof(long), 1, NULL));
}

static inline long read_counter(int counter)
{
	int key = 0;
	long calls;

	must(bpf_map_lookup_elem(counter, &key, &calls));
	return calls;
}

/* A program that adds one to @counter. With no @attach, it is for a plain kprobe. */
static inline int load_counter(int counter, enum bpf_attach_type attach, int id)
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

	if (!attach || attach == BPF_TRACE_KPROBE_MULTI)
		return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "counter", "GPL", code, nr, &opts);
	return load_for(attach, id, 0, code, nr);
}

#endif /* _POKETRACE_TEST_BPF_LOAD_H */
