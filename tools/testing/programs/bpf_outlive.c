// SPDX-License-Identifier: GPL-2.0
/*
 * Detaches BPF programs while pt_hold keeps a task in their image. A program that is
 * freed under that task takes the kernel down.
 *
 * bpf_outlive preempted: every kind, alone and beside another program.
 * bpf_outlive asleep: the task sleeps in two programs on its way to a third.
 * bpf_outlive loop N: only attaches and detaches, N times.
 */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "bpf_load.h"

#define HOLD	"/sys/module/pt_hold/parameters/"
#define HOOK	"bpf_lsm_task_prctl"

static const struct kind {
	const char *name;
	enum bpf_attach_type attach;
	const char *function;
	unsigned int flags;
} kinds[] = {
	{ "fentry", BPF_TRACE_FENTRY, PRCTL, 0 },
	{ "fexit", BPF_TRACE_FEXIT, PRCTL, 0 },
	{ "fmod_ret", BPF_MODIFY_RETURN, PRCTL, 0 },
	{ "lsm", BPF_LSM_MAC, HOOK, 0 },
	{ "sleepable fentry", BPF_TRACE_FENTRY, PRCTL, BPF_F_SLEEPABLE },
	{ "sleepable fexit", BPF_TRACE_FEXIT, PRCTL, BPF_F_SLEEPABLE },
	{ "sleepable lsm", BPF_LSM_MAC, HOOK, BPF_F_SLEEPABLE },
};

#define NR_KINDS	(sizeof(kinds) / sizeof(*kinds))
#define FENTRY		(&kinds[0])
#define SLEEPABLE	(&kinds[4])

/* Only the link holds the program. With a @page, the program reads from it. */
static int attach(const struct kind *kind, const void *page)
{
	const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_1, 0, 0, -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, 1 },
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_3, 0, 0, (uintptr_t)page },
		{ 0, 0, 0, 0, (uintptr_t)page >> 32 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_copy_from_user },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	int all = sizeof(code) / sizeof(*code), nr = page ? all : 2;
	int program = must(load_for(kind->attach, function_id(kind->function), kind->flags,
				    code + all - nr, nr));
	int link = must(bpf_link_create(program, 0, kind->attach, NULL));

	close(program);
	return link;
}

static void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

/* It makes one call, or one after another, and holds no link. */
static pid_t start_caller(bool repeats)
{
	pid_t caller = must(fork());

	if (caller)
		return caller;
	closefrom(3);
	run_on(1);
	do
		prctl(PR_GET_DUMPABLE);
	while (repeats);
	_exit(0);
}

static void detach_preempted(const struct kind *kind, bool shared)
{
	/* The newer program runs first, so wherever the task is stopped, the older lies ahead. */
	int link = attach(kind, NULL), other = shared ? attach(kind, NULL) : -1;
	int preempt = must(open(HOLD "preempt", O_WRONLY)), status;
	pid_t caller = start_caller(true);

	must(dprintf(preempt, "%d", caller));
	close(preempt);
	close(link);
	must(kill(caller, SIGKILL));
	must(waitpid(caller, &status, 0));
	expect("the caller's end", status, SIGKILL);
	close(other);
	printf("%s, %s\n", kind->name, shared ? "shared" : "alone");
}

static long nr_sleeps(void)
{
	FILE *file = open_text(HOLD "faults");
	long nr;

	expect("reading the faults", fscanf(file, "%ld", &nr), 1);
	fclose(file);
	return nr;
}

static int nr_images(void)
{
	FILE *file = open_text("/proc/kallsyms");
	char line[1024];
	int nr = 0;

	while (fgets(line, sizeof(line), file))
		nr += strstr(line, " bpf_trampoline_") && strstr(line, "[bpf]");
	fclose(file);
	return nr;
}

/* Detaches the first @nr_early of the three programs while the task sleeps. */
static void detach_asleep(int nr_early)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, must(open("/proc/pt_hold", O_RDONLY)), 0);
	long earlier_sleeps = nr_sleeps();
	int links[3];
	pid_t caller;

	for (int i = 0; i < 3; i++)
		links[i] = i ? attach(SLEEPABLE, page) : attach(FENTRY, NULL);
	/* The waits for the images that attaching replaced would hide a missing one. */
	while (nr_images() > 1)
		usleep(100000);
	caller = start_caller(false);
	while (nr_sleeps() == earlier_sleeps)
		usleep(10000);
	for (int i = 0; i < nr_early; i++)
		close(links[i]);
	await_child(caller);
	for (int i = nr_early; i < 3; i++)
		close(links[i]);
	expect("sleeps", nr_sleeps() - earlier_sleeps, 2);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	run_on(0);
	if (argc == 2 && !strcmp(argv[1], "preempted")) {
		for (size_t i = 0; i < 2 * NR_KINDS; i++)
			detach_preempted(&kinds[i / 2], i % 2);
	} else if (argc == 2 && !strcmp(argv[1], "asleep")) {
		/* First one alone: the waits of further detaches would make up for its own. */
		detach_asleep(1);
		detach_asleep(3);
	} else if (argc == 3 && !strcmp(argv[1], "loop")) {
		int program = must(load_counter(create_counter(), BPF_TRACE_FENTRY, function_id(PRCTL)));

		for (int i = atoi(argv[2]); i; i--)
			close(must(bpf_link_create(program, 0, BPF_TRACE_FENTRY, NULL)));
	} else {
		errx(2, "usage: bpf_outlive preempted | asleep | loop N");
	}
	return 0;
}
