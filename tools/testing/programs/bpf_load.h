/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_BPF_LOAD_H
#define _POKETRACE_TEST_BPF_LOAD_H

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "util.h"

/* Loads a program that a trampoline on @function is to call. Negative on failure. */
static inline int load_for(enum bpf_attach_type attach, const char *function, unsigned int flags,
			   const struct bpf_insn *code, size_t nr)
{
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = attach, .prog_flags = flags);
	static struct btf *btf;
	int id;

	btf = btf ?: btf__load_vmlinux_btf();
	if (!btf)
		err(1, "the kernel's BTF");
	id = btf__find_by_name_kind(btf, function, BTF_KIND_FUNC);
	if (id < 0)
		return id;
	opts.attach_btf_id = id;
	return bpf_prog_load(attach == BPF_LSM_MAC ? BPF_PROG_TYPE_LSM : BPF_PROG_TYPE_TRACING,
			     "test", "GPL", code, nr, &opts);
}

#endif /* _POKETRACE_TEST_BPF_LOAD_H */
