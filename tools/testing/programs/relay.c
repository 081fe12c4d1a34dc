// SPDX-License-Identifier: GPL-2.0
/*
 * relay TERMINAL ROWS COLUMNS COMMAND...: runs a command for the host. Its streams and its
 * status pass as frames through the virtio port on our standard input. If TERMINAL is 1,
 * it runs on a terminal of that size. harness/session.py is the other end.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "util.h"

#define PORT	0
/* Streams 0 to 2 are the command's. A size of zero ends its input. */
#define EXITED	3

struct frame {
	uint32_t stream;
	/* Or the status, with no data. */
	uint32_t size;
	char data[16384];
};

#define HEADER	offsetof(struct frame, data)

static bool read_all(void *buf, size_t size)
{
	for (ssize_t got; size; size -= got, buf += got) {
		got = read(PORT, buf, size);
		if (got <= 0)
			return false;
	}
	return true;
}

static bool write_all(int fd, const void *buf, size_t size)
{
	for (ssize_t done; size; size -= done, buf += done) {
		done = write(fd, buf, size);
		if (done < 0)
			return false;
	}
	return true;
}

static void send_header(uint32_t stream, uint32_t size)
{
	write_all(PORT, (uint32_t[]) { stream, size }, HEADER);
}

/* In a process of its own: the command may not read until its output has been taken. */
static void pass_input(int to)
{
	struct frame frame;

	while (read_all(&frame, HEADER) && frame.size && frame.size <= sizeof(frame.data) &&
	       read_all(frame.data, frame.size) && write_all(to, frame.data, frame.size))
		;
	_exit(0);
}

/* Returns how many bytes there were. */
static ssize_t pass_output(int from, uint32_t stream)
{
	struct frame frame = { .stream = stream };
	ssize_t got = read(from, frame.data, sizeof(frame.data));

	frame.size = got;
	if (got > 0)
		write_all(PORT, &frame, HEADER + got);
	return got;
}

/* Fills @ends with our ends of the command's three streams. */
static pid_t fork_with_pipes(int *ends)
{
	int pipes[3][2];
	pid_t child;

	for (int i = 0; i < 3; i++)
		must(pipe2(pipes[i], O_CLOEXEC));
	child = must(fork());
	for (int i = 0; i < 3; i++) {
		int theirs = pipes[i][i != 0];

		if (!child)
			must(dup2(theirs, i));
		close(theirs);
		ends[i] = pipes[i][i == 0];
	}
	return child;
}

static pid_t fork_with_terminal(int *ends, int rows, int columns)
{
	struct winsize size = { .ws_row = rows, .ws_col = columns };
	pid_t child = must(forkpty(&ends[1], NULL, NULL, &size));

	ends[0] = child ? must(dup(ends[1])) : -1;
	ends[2] = -1;
	return child;
}

/* Until the command ends, even if something that it left running holds the streams open. */
static void pass_until_exit(pid_t child, const int *ends)
{
	struct pollfd polls[] = {
		{ .fd = must(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN },
		{ .fd = ends[1], .events = POLLIN },
		{ .fd = ends[2], .events = POLLIN },
	};

	while (must(poll(polls, 3, -1)) && !polls[0].revents) {
		for (int i = 1; i < 3; i++) {
			if (polls[i].revents && pass_output(polls[i].fd, i) <= 0)
				polls[i].fd = -1;
		}
	}
	/* What it has written fits in a pipe, of which the largest has 1 MiB by default. */
	for (int i = 1; i < 3; i++) {
		ssize_t left = 1 << 20, got;

		while (left > 0 && poll(&polls[i], 1, 0) > 0 && (got = pass_output(ends[i], i)) > 0)
			left -= got;
	}
}

int main(int argc, char **argv)
{
	int ends[3], status;
	pid_t child, feeder;
	char rest[4096];

	if (argc < 5)
		errx(2, "usage: relay TERMINAL ROWS COLUMNS COMMAND...");
	/* A write waits until the port is connected. Before that, a read would find its end. */
	send_header(1, 0);

	child = atoi(argv[1]) ? fork_with_terminal(ends, atoi(argv[2]), atoi(argv[3])) :
				fork_with_pipes(ends);
	if (!child) {
		execvp(argv[4], argv + 4);
		if (errno == ENOENT)
			errx(127, "%s: not in the guest, which sees the host only through --share",
			     argv[4]);
		err(126, "%s", argv[4]);
	}
	feeder = must(fork());
	if (!feeder)
		pass_input(ends[0]);
	close(ends[0]);

	pass_until_exit(child, ends);
	must(waitpid(child, &status, 0));
	kill(feeder, SIGKILL);
	send_header(EXITED, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	/* The host disconnects once it has everything. */
	while (read(PORT, rest, sizeof(rest)) > 0)
		;
	return 0;
}
