// SPDX-License-Identifier: GPL-2.0
/*
 * many_events N: times enabling N ftrace:function events, each on one of the functions named
 * on standard input, and then the ioctls of an event that has nothing to do with them.
 */
#include <sched.h>
#include <sys/resource.h>

#include "util.h"

#define MAX_EVENTS	1000
#define TOGGLES		100

static int open_on_next_function(pid_t pid)
{
	struct perf_event_attr attr = function_event_attr();
	int fd = must(perf_open(&attr, pid, -1, -1));
	char filter[256] = "ip == ";

	expect("reading a name", scanf("%200s", filter + strlen(filter)), 1);
	must(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter));
	return fd;
}

static uint64_t time_unrelated_ioctl(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	int fd = must(perf_open(&attr, 0, -1, -1));
	uint64_t start = now_ns();

	for (int i = 0; i < TOGGLES; i++) {
		must(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
		must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	}
	/* So that the figure includes whatever they left to a worker. */
	sched_yield();
	return (now_ns() - start) / (2 * TOGGLES);
}

int main(int argc, char **argv)
{
	const struct rlimit files = { 2 * MAX_EVENTS, 2 * MAX_EVENTS };
	int nr = argc == 2 ? atoi(argv[1]) : 0, events[MAX_EVENTS];
	uint64_t start, enable, unrelated;
	pid_t sleeper;

	if (nr < 1 || nr > MAX_EVENTS)
		errx(2, "usage: many_events N, from 1 to %d", MAX_EVENTS);
	must(setrlimit(RLIMIT_NOFILE, &files));
	/* For each enable, perf itself goes through all events of a task that is running. */
	sleeper = start_sleeper();
	for (int i = 0; i < nr; i++)
		events[i] = open_on_next_function(sleeper);
	await_frees();
	sleep(1);

	start = now_ns();
	for (int i = 0; i < nr; i++)
		must(ioctl(events[i], PERF_EVENT_IOC_ENABLE, 0));
	enable = now_ns() - start;
	unrelated = time_unrelated_ioctl();

	expect("sites", engine_state("sites_on_trampolines") + engine_state("sites_on_dispatcher"),
	       nr);
	printf("figure perf_enable_%d %lu\nfigure perf_ioctl_%d %lu\n", nr, enable, nr, unrelated);
	kill(sleeper, SIGKILL);
	return 0;
}
