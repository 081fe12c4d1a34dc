// SPDX-License-Identifier: GPL-2.0
/*
 * Benchmarks that user space drives. Each prints "figure NAME NANOSECONDS", and
 * does no file I/O to the host while its clock runs.
 *
 * workload write NAME FILE	writes standard input to FILE
 * workload read NAME FILE	reads FILE
 * workload load NAME MODULE	loads a module
 * workload syscalls NAME	a fixed run of system calls
 * workload perf		the ftrace:function event
 * workload reset		logs the time since the machine was reset
 */
#include "util.h"

#define SYSCALL_ROUNDS	2000
#define FORKS		10

static char buffer[64 << 20];

static void report(const char *name, uint64_t value)
{
	printf("figure %s %lu\n", name, value);
	fflush(stdout);
}

static size_t slurp(int fd)
{
	size_t size = 0, got;

	while ((got = must(read(fd, buffer + size, sizeof(buffer) - size))))
		size += got;
	return size;
}

static uint64_t time_write(const char *path)
{
	size_t size = slurp(0);
	uint64_t start = now_ns();
	int fd = must(open(path, O_WRONLY | O_TRUNC));

	for (size_t done = 0; done < size;)
		done += must(write(fd, buffer + done, size - done));
	close(fd);
	return now_ns() - start;
}

static uint64_t time_read(const char *path)
{
	uint64_t start;

	memset(buffer, 1, 2 << 20);
	start = now_ns();
	slurp(must(open(path, O_RDONLY)));
	return now_ns() - start;
}

static uint64_t time_load(const char *path)
{
	size_t size = slurp(must(open(path, O_RDONLY)));
	uint64_t start = now_ns();

	must(syscall(SYS_init_module, buffer, size, ""));
	return now_ns() - start;
}

/* Keeps one file for good, and a ring of 64 pipe buffers, which shares a slab with path names. */
static void shift_slabs(void)
{
	int ends[2];

	must(pipe(ends));
	must(fcntl(ends[0], F_SETPIPE_SZ, 64 * getpagesize()));
	close(ends[1]);
}

/* The best of a few runs: a round costs a fifth more when its file or name needs a new slab. */
static uint64_t time_syscalls(void)
{
	uint64_t best = UINT64_MAX;

	for (int run = 0; run < 4; run++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < SYSCALL_ROUNDS; i++)
			read_zero(1);
		took = now_ns() - start;
		best = took < best ? took : best;
		shift_slabs();
	}
	return best;
}

static int open_one_function(bool inherit)
{
	struct perf_event_attr attr = function_event_attr();
	int fd;

	attr.inherit = inherit;
	fd = must(perf_open(&attr, 0, -1, -1));
	must(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "ip == read_zero"));
	must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	return fd;
}

static void time_bystander(void)
{
	struct perf_event_attr attr = function_event_attr();
	pid_t sleeper = must(fork());
	int fd;

	if (!sleeper) {
		pause();
		exit(0);
	}
	usleep(10000);
	report("perf_untraced", time_syscalls());
	fd = must(perf_open(&attr, sleeper, -1, -1));
	report("perf_disabled", time_syscalls());
	must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	report("perf_elsewhere", time_syscalls());
	expect("the sleeper's count", perf_count(fd), 0);
	close(fd);
	kill(sleeper, SIGKILL);
	wait(NULL);
}

static void time_perf(void)
{
	uint64_t start;
	int fd;

	time_bystander();

	start = now_ns();
	fd = open_one_function(false);
	report("perf_open", now_ns() - start);
	read_zero(5);
	expect("the filtered count", perf_count(fd), 5);
	close(fd);

	fd = open_one_function(true);
	start = now_ns();
	for (int i = 0; i < FORKS; i++) {
		pid_t child = must(fork());

		if (!child)
			_exit(0);
		await_child(child);
	}
	report("perf_fork", (now_ns() - start) / FORKS);
}

/* Under -icount the TSC counts nanoseconds, and the time base runs at 512 MHz. */
static void log_time_since_reset(void)
{
#ifdef __x86_64__
	uint64_t time = __builtin_ia32_rdtsc();
#else
	uint64_t time = __builtin_ppc_get_timebase() * 125 / 64;
#endif
	char line[64];

	must(write(must(open("/dev/kmsg", O_WRONLY)), line, sprintf(line, "since reset: %lu\n", time)));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "perf"))
		time_perf();
	else if (argc == 2 && !strcmp(argv[1], "reset"))
		log_time_since_reset();
	else if (argc == 3 && !strcmp(argv[1], "syscalls"))
		report(argv[2], time_syscalls());
	else if (argc == 4 && !strcmp(argv[1], "write"))
		report(argv[2], time_write(argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "read"))
		report(argv[2], time_read(argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "load"))
		report(argv[2], time_load(argv[3]));
	else
		errx(2, "usage: see workload.c");
	return 0;
}
