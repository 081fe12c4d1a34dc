// SPDX-License-Identifier: GPL-2.0
/*
 * System calls whose outcome is known, for tests of poketrace record.
 *
 *	known mount|socket|perf|bpf	one that fails with EINVAL
 *	known family N			N reads of /dev/zero each, by itself, a thread, a child, and
 *					an orphan that outlives it. Each changes CPU as it goes.
 */
#include <linux/bpf.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "util.h"

#define MOVES	10

static long make_mistake(const char *kind)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE, .sample_type = 1ULL << 62 };
	union bpf_attr map = { .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 3, .value_size = 8,
			       .max_entries = 1 };
	int seconds = 0;

	if (!strcmp(kind, "mount"))
		return mount("none", "/run", "tmpfs", 0, "size=big");
	if (!strcmp(kind, "socket"))
		return setsockopt(must(socket(AF_INET, SOCK_STREAM, 0)), IPPROTO_TCP, TCP_KEEPIDLE,
				  &seconds, sizeof(seconds));
	if (!strcmp(kind, "perf"))
		return perf_open(&event, 0, -1, -1);
	if (!strcmp(kind, "bpf"))
		return syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map));
	errx(2, "%s is no known mistake", kind);
}

static void *read_on_each_cpu(void *times)
{
	for (int move = 0; move < MOVES; move++) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(move % get_nprocs(), &one);
		must(sched_setaffinity(0, sizeof(one), &one));
		read_zero((long)times / MOVES);
	}
	return NULL;
}

static pid_t start_reader(void *times, useconds_t delay)
{
	pid_t child = must(fork());

	if (!child) {
		usleep(delay);
		read_on_each_cpu(times);
		_exit(0);
	}
	return child;
}

static void run_family(void *times)
{
	pid_t child = start_reader(times, 0);
	pthread_t thread;

	expect("pthread_create", pthread_create(&thread, NULL, read_on_each_cpu, times), 0);
	read_on_each_cpu(times);
	pthread_join(thread, NULL);
	await_child(child);
	start_reader(times, 100000);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "family"))
		run_family((void *)atol(argv[2]));
	else if (argc == 2)
		expect("the error", make_mistake(argv[1]) < 0 ? errno : 0, EINVAL);
	else
		errx(2, "usage: known mount|socket|perf|bpf|family N");
	return 0;
}
