/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TEST_UTIL_H
#define _POKETRACE_TEST_UTIL_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing/"

/* Exits if a call returned a negative number. */
#define must(call) checked(call, #call)

static inline long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static inline void *grown(void *memory, size_t size)
{
	memory = realloc(memory, size);
	if (!memory)
		err(1, "realloc");
	return memory;
}

static inline FILE *open_text(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	return file;
}

static inline void expect(const char *what, long got, long expected)
{
	if (got != expected)
		errx(1, "%s: got %ld, expected %ld", what, got, expected);
}

/* Calls the kernel's read_zero() exactly @times times. */
static inline void read_zero(int times)
{
	int fd = must(open("/dev/zero", O_RDONLY));
	char byte;

	while (times--)
		must(read(fd, &byte, 1));
	close(fd);
}

/* Likewise write_null(). */
static inline void write_null(int times)
{
	int fd = must(open("/dev/null", O_WRONLY));

	while (times--)
		must(write(fd, "", 1));
	close(fd);
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

/* A disabled, counting ftrace:function event. */
static inline struct perf_event_attr function_event_attr(void)
{
	FILE *file = open_text(TRACEFS "events/ftrace/function/id");
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .disabled = 1 };

	expect("reading the event's id", fscanf(file, "%llu", &attr.config), 1);
	fclose(file);
	return attr;
}

static inline long perf_count(int fd)
{
	long count;

	must(read(fd, &count, sizeof(count)));
	return count;
}

static inline void await_child(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	expect("a child's status", status, 0);
}

/* A child that does nothing until it is killed. */
static inline pid_t start_sleeper(void)
{
	pid_t sleeper = must(fork());

	if (!sleeper)
		_exit(pause());
	usleep(10000);
	return sleeper;
}

/* A field of poketrace_state. Reading it also waits for any change in progress. */
static inline long engine_state(const char *field)
{
	FILE *file = open_text(TRACEFS "poketrace_state");
	char name[64];
	long value;

	while (fscanf(file, " %63[^:]: %ld", name, &value) == 2) {
		if (!strcmp(name, field)) {
			fclose(file);
			return value;
		}
	}
	errx(1, "poketrace_state has no %s", field);
}

static inline void await_frees(void)
{
	while (engine_state("pending_frees"))
		usleep(50000);
}

#endif /* _POKETRACE_TEST_UTIL_H */
