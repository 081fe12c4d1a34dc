// SPDX-License-Identifier: GPL-2.0
/* The BPF programs that are attached to kernel functions: by a link, or to a perf event. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "common/output.h"
#include "text/arch.h"
#include "text/base.h"
#include "users.h"

/* Older headers lack this type, and the parts of struct bpf_link_info that follow. */
#define LINK_TYPE_TRACING_MULTI 15

struct multi_info {
	uint32_t type;
	uint32_t id;
	uint32_t prog_id;
	union {
		struct {
			uint64_t addrs;
			uint32_t count;
		} kprobes;
		struct {
			uint32_t attach_type;
			uint32_t count;
			uint64_t unused[2];
			uint64_t addrs;
		} tracing;
	};
};

static struct user program_user(uint32_t id, enum service service, const char *type)
{
	struct user user = { .service = service, .type = type, .program = id };
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);
	int fd = bpf_prog_get_fd_by_id(id);

	if (fd >= 0) {
		bpf_obj_get_info_by_fd(fd, &info, &size);
		close(fd);
	}
	user.name = g_strndup(info.name, sizeof(info.name));
	/* The kernel counts only with kernel.bpf_stats_enabled. */
	user.calls = info.run_cnt ?: NOT_COUNTED;
	return user;
}

static const char *attach_name(uint32_t type)
{
	switch (type) {
	case BPF_TRACE_FENTRY:
		return "fentry";
	case BPF_TRACE_FEXIT:
		return "fexit";
	case BPF_MODIFY_RETURN:
		return "fmod_ret";
	case BPF_LSM_MAC:
		return "lsm";
	default:
		return "tracing";
	}
}

/* A module's types go on from vmlinux's, so its BTF has the names of both. */
static const char *function_name(uint32_t object, uint32_t id)
{
	static GHashTable *objects;
	static struct btf *vmlinux;
	const struct btf_type *type;
	struct btf *btf;

	if (!objects) {
		objects = g_hash_table_new(NULL, NULL);
		vmlinux = btf__load_vmlinux_btf();
	}
	btf = vmlinux;
	if (vmlinux && id >= btf__type_cnt(vmlinux)) {
		btf = g_hash_table_lookup(objects, GUINT_TO_POINTER(object)) ?:
		      btf__load_from_kernel_by_id_split(object, vmlinux);
		g_hash_table_insert(objects, GUINT_TO_POINTER(object), btf);
	}
	type = btf ? btf__type_by_id(btf, id) : NULL;
	return type && btf_is_func(type) ? btf__name_by_offset(btf, type->name_off) : NULL;
}

static const char *function_at(uint64_t addr)
{
	static struct kernel *kernel;

	if (!kernel) {
		g_autofree char *error = NULL;

		/* Here, only its page size matters. */
		kernel = kernel_new(&ppc64le);
		error = load_kallsyms(kernel, "/proc/kallsyms", "/proc/modules");
		if (error)
			note("%s, so programs on many functions are not named", error);
	}
	return place_of(kernel, addr).symbol;
}

static void add_multi(GHashTable *users, int link, bool is_kprobes)
{
	struct multi_info counts = {}, info = {};
	uint32_t size = sizeof(info), nr;
	g_autofree uint64_t *addrs = NULL;
	struct user user;

	bpf_obj_get_info_by_fd(link, &counts, &size);
	nr = is_kprobes ? counts.kprobes.count : counts.tracing.count;
	addrs = g_new0(uint64_t, nr);
	if (is_kprobes) {
		info.kprobes.addrs = (uintptr_t)addrs;
		info.kprobes.count = nr;
		user = program_user(counts.prog_id, SERVICE_FPROBE, "kprobe.multi");
	} else {
		info.tracing.addrs = (uintptr_t)addrs;
		info.tracing.count = nr;
		user = program_user(counts.prog_id, SERVICE_DIRECT, "tracing.multi");
	}
	if (bpf_obj_get_info_by_fd(link, &info, &size))
		note("the functions of BPF link %u are not known: %s", counts.id,
		     g_strerror(errno));
	for (uint32_t i = 0; i < nr; i++) {
		const char *function = function_at(addrs[i]);

		if (function)
			add_user(users, function, &user);
	}
}

static void add_link(GHashTable *users, int link)
{
	struct bpf_link_info info = {};
	uint32_t size = sizeof(info);
	const char *function;
	struct user user;

	if (bpf_obj_get_info_by_fd(link, &info, &size))
		return;
	if (info.type == BPF_LINK_TYPE_KPROBE_MULTI || info.type == LINK_TYPE_TRACING_MULTI)
		add_multi(users, link, info.type == BPF_LINK_TYPE_KPROBE_MULTI);
	if (info.type != BPF_LINK_TYPE_TRACING)
		return;
	function = function_name(info.tracing.target_obj_id, info.tracing.target_btf_id);
	user = program_user(info.prog_id, SERVICE_DIRECT, attach_name(info.tracing.attach_type));
	if (function)
		add_user(users, function, &user);
}

/* A program on a perf event need have no link, so each process's files have to be asked. */
static void add_perf_events(GHashTable *users)
{
	glob_t files;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char function[1024];
		uint32_t size = sizeof(function), program, type;
		__u64 offset, addr;
		struct user user;
		int pid, fd;

		if (sscanf(files.gl_pathv[i], "/proc/%d/fd/%d", &pid, &fd) != 2 ||
		    bpf_task_fd_query(pid, fd, 0, function, &size, &program, &type, &offset,
				      &addr) ||
		    (type != BPF_FD_TYPE_KPROBE && type != BPF_FD_TYPE_KRETPROBE) ||
		    !is_on_site(function, offset))
			continue;
		user = program_user(program, SERVICE_KPROBE,
				    type == BPF_FD_TYPE_KPROBE ? "kprobe" : "kretprobe");
		add_user(users, function, &user);
	}
	globfree(&files);
}

void find_bpf_users(GHashTable *users)
{
	uint32_t id = 0;

	libbpf_set_print(NULL);
	while (!bpf_link_get_next_id(id, &id)) {
		int link = bpf_link_get_fd_by_id(id);

		if (link >= 0) {
			add_link(users, link);
			close(link);
		}
	}
	if (errno == EPERM)
		note("BPF programs are not named, since that needs CAP_SYS_ADMIN");
	else if (errno == ENOENT)
		add_perf_events(users);
}
