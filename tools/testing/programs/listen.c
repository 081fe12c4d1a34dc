// SPDX-License-Identifier: GPL-2.0
/*
 * listen starts N: with N trampolines alive, starts events in every way there is.
 * listen end COMMAND: expects to hear the end of the one trampoline that COMMAND frees.
 * listen image COMMAND: expects to hear one BPF image change and go while COMMAND runs.
 * listen backlog N COMMAND: with N trampolines, far more than its ring holds, of which
 *	COMMAND frees one before anything is read.
 * listen nobody: prints how many records an unprivileged user's events get.
 */
#include <search.h>
#include <sys/prctl.h>

#include "ring.h"

#define RING_BYTES (256 << 10)

static struct ring open_ring(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return map_ring(must(perf_open(&attr, pid, cpu, -1)), RING_BYTES);
}

static void expect_heard(const char *when, struct ring *ring, long symbols, long pokes,
			 bool ending)
{
	struct records records = {};
	/* Some kernels have other code from boot on, such as the classic filter of PTP. */
	struct record other = {};

	drain_ring(ring, &records);
	for (const struct record *at = records.at; at < records.at + records.nr; at++) {
		if (at->is_symbol && at->owner == OTHER_CODE)
			other = *at;
		else if (at->is_symbol)
			symbols -= at->owner == TRAMPOLINE && at->unregisters == ending;
		else if (at->addr - other.addr >= other.len)
			pokes -= !(ending ? at->new_len : at->old_len);
	}
	if (symbols || pokes)
		errx(1, "%s: %ld symbols and %ld pokes too few", when, symbols, pokes);
}

static void start_by_exec(long nr)
{
	struct perf_event_attr attr = listener_attr();
	struct ring ring;
	int go[2];
	pid_t child;
	char byte;

	must(pipe(go));
	child = must(fork());
	if (!child) {
		must(read(go[0], &byte, 1));
		must(execlp("reads", "reads", "0", NULL));
	}
	attr.enable_on_exec = 1;
	ring = open_ring(attr, child, -1);
	expect_heard("before exec", &ring, 0, 0, false);
	must(write(go[1], "", 1));
	await_child(child);
	expect_heard("exec", &ring, nr, nr, false);
}

static void start_in_every_way(long nr)
{
	struct perf_event_attr disabled = listener_attr(), enabled = disabled, attr;
	struct ring bystander, ring;

	enabled.disabled = 0;
	bystander = open_ring(enabled, -1, 0);
	expect_heard("mmap", &bystander, nr, nr, false);

	ring = open_ring(disabled, -1, sysconf(_SC_NPROCESSORS_ONLN) - 1);
	expect_heard("disabled", &ring, 0, 0, false);
	must(ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	expect_heard("enable", &ring, nr, nr, false);
	must(ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	expect_heard("enable again", &ring, 0, 0, false);

	ring = open_ring(disabled, 0, -1);
	must(prctl(PR_TASK_PERF_EVENTS_ENABLE));
	expect_heard("prctl", &ring, nr, nr, false);

	attr = enabled;
	attr.ksymbol = 0;
	ring = open_ring(attr, -1, 0);
	expect_heard("only text pokes", &ring, 0, nr, false);
	attr = enabled;
	attr.text_poke = 0;
	must(ioctl(must(perf_open(&attr, -1, 0, -1)), PERF_EVENT_IOC_SET_OUTPUT, ring.fd));
	expect_heard("only symbols, by SET_OUTPUT", &ring, nr, 0, false);

	start_by_exec(nr);
	expect_heard("the others starting", &bystander, 0, 0, false);
}

/* A worker frees the trampoline, so perf itself would tell this task nothing. */
static void hear_end(const char *command)
{
	struct perf_event_attr attr = listener_attr();
	struct ring ring;

	attr.disabled = 0;
	ring = open_ring(attr, 0, -1);
	expect("the command", system(command), 0);
	await_frees();
	expect_heard("the end", &ring, 1, 1, true);
}

/* Other tasks patch the image and free it. */
static void hear_image(const char *command)
{
	struct perf_event_attr attr = listener_attr();
	long changes = 0, deaths = 0, ends = 0;
	struct records records = {};
	struct record image = {};
	struct ring ring;

	attr.disabled = 0;
	ring = open_ring(attr, 0, -1);
	expect("the command", system(command), 0);
	while (!ends) {
		usleep(10000);
		records.nr = 0;
		drain_ring(&ring, &records);
		for (const struct record *at = records.at; at < records.at + records.nr; at++) {
			if (at->is_symbol && at->owner == BPF_IMAGE) {
				image = *at;
				ends += at->unregisters;
			} else if (at->addr - image.addr < image.len) {
				changes += at->old_len && at->new_len;
				deaths += at->old_len && !at->new_len;
			}
		}
	}
	expect("changes", changes, 1);
	expect("deaths", deaths, 1);
}

/* A range of addresses is equal to any that it overlaps. */
static int compare_ranges(const void *a, const void *b)
{
	const struct record *left = a, *right = b;

	return left->addr >= right->addr + right->len ? 1 : -(right->addr >= left->addr + left->len);
}

/* Each trampoline is announced once, and before any other record of it. */
static void expect_order(const struct records *records, long nr)
{
	long symbols = 0, births = 0, changes = 0, deaths = 0;
	void *announced = NULL;

	for (struct record *at = records->at; at < records->at + records->nr; at++) {
		if (at->is_symbol && !at->unregisters) {
			expect("a second announcement",
			       *(void **)tsearch(at, &announced, compare_ranges) != at, false);
			symbols++;
			continue;
		}
		at->len = 1;
		if (!at->is_symbol && tfind(at, &announced, compare_ranges)) {
			births += !at->old_len;
			changes += at->old_len && at->new_len;
			deaths += !at->new_len;
		}
	}
	expect("symbols", symbols, nr);
	expect("births", births, nr);
	expect("changes after their birth", changes, 1);
	expect("deaths after their birth", deaths, 1);
}

static void hear_backlog(long nr, const char *command)
{
	struct perf_event_attr attr = listener_attr();
	struct records records = {};
	struct ring ring;
	size_t seen = 0;

	attr.disabled = 0;
	ring = open_ring(attr, -1, 0);
	expect("the command", system(command), 0);
	await_frees();
	for (long births = 0; births < nr; usleep(10000)) {
		drain_ring(&ring, &records);
		for (; seen < records.nr; seen++)
			births += !records.at[seen].is_symbol && !records.at[seen].old_len;
	}
	expect_order(&records, nr);
}

static void count_as_nobody(void)
{
	struct perf_event_attr attr = listener_attr();
	struct records records = {};

	must(setgid(65534));
	must(setuid(65534));
	attr.disabled = 0;
	attr.exclude_kernel = 1;
	for (int text_poke = 0; text_poke < 2; text_poke++) {
		struct ring ring;
		int fd;

		attr.text_poke = text_poke;
		attr.ksymbol = !text_poke;
		fd = perf_open(&attr, 0, -1, -1);
		if (fd < 0 && errno == EACCES)
			continue;
		ring = map_ring(must(fd), getpagesize());
		drain_ring(&ring, &records);
		close_ring(&ring);
	}
	printf("%zu\n", records.nr);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "starts"))
		start_in_every_way(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "end"))
		hear_end(argv[2]);
	else if (argc == 3 && !strcmp(argv[1], "image"))
		hear_image(argv[2]);
	else if (argc == 4 && !strcmp(argv[1], "backlog"))
		hear_backlog(atoi(argv[2]), argv[3]);
	else if (argc == 2 && !strcmp(argv[1], "nobody"))
		count_as_nobody();
	else
		errx(2, "usage: see listen.c");
	return 0;
}
