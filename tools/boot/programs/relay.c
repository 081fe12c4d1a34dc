// SPDX-License-Identifier: GPL-2.0
/*
 * relay DATA CONTROL TERMINAL COMMAND...: runs a command for the host, whose end is relay.py.
 *
 * DATA and CONTROL are virtio ports. The command's streams and its status pass through DATA as
 * frames. If TERMINAL is not empty, the command runs on that device, and only the status does.
 * Signals and the terminal's size come through CONTROL, so that unread input cannot delay them.
 *
 * What a command writes just before a panic is what the user needs most, and a panic stops every
 * CPU at once. So each CPU has a real-time thread that waits for output. The one on the writer's
 * CPU preempts the writer, and does not let it go on until the host has the data.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define must(call)	checked(call, #call)

/* Streams 0 to 2 are the command's. A size of zero ends its input. */
#define EXITED		3
#define LONGEST_SPIN_NS	20000000
#define STACK_BYTES	(256 << 10)

struct frame {
	uint32_t stream;
	/* For EXITED, this is the status, and no data follows. */
	uint32_t size;
	char data[16384];
};

#define HEADER		offsetof(struct frame, data)

struct request {
	uint32_t kind;
	/* A signal's number, or the rows in the high half and the columns in the low. */
	uint32_t value;
};

enum { SIGNAL, RESIZE };

static int data_port, control_port, terminal = -1;
/* Our ends of the command's pipes. One becomes -1 at its end. */
static atomic_int pipes[3] = { -1, -1, -1 };
/* Held from reading a pipe until the frame is sent, which keeps the output in order. */
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
/* Readable for that long too. Or the writer's CPU could find its pipe empty, and sleep on. */
static int in_flight;
static atomic_bool has_exited;

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static bool read_all(int fd, void *buf, size_t size)
{
	for (ssize_t got; size; size -= got, buf += got) {
		got = read(fd, buf, size);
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

/* A thread of its own, since the command may not read until its output has been taken. */
static void *pass_input(void *unused)
{
	static struct frame frame;

	while (read_all(data_port, &frame, HEADER) && frame.size &&
	       frame.size <= sizeof(frame.data) && read_all(data_port, frame.data, frame.size) &&
	       write_all(pipes[0], frame.data, frame.size))
		;
	close(pipes[0]);
	return NULL;
}

/* Sends a frame of each stream that has output, under @sending. Returns how many bytes. */
static size_t pass_output(void)
{
	struct pollfd polls[] = { { .fd = -1 }, { pipes[1], POLLIN, 0 }, { pipes[2], POLLIN, 0 } };
	static struct frame frame;
	size_t total = 0;
	eventfd_t count;

	if (poll(polls, 3, 0) <= 0)
		return 0;
	eventfd_write(in_flight, 1);
	for (frame.stream = 1; frame.stream < 3; frame.stream++) {
		if (!polls[frame.stream].revents)
			continue;
		frame.size = must(read(pipes[frame.stream], frame.data, sizeof(frame.data)));
		if (frame.size)
			write_all(data_port, &frame, HEADER + frame.size);
		else
			pipes[frame.stream] = -1;
		total += frame.size;
	}
	eventfd_read(in_flight, &count);
	return total;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* To sleep would let the writer go on. So spin, unless the host has stopped reading. */
static void lock_sending(void)
{
	int64_t end = now_ns() + LONGEST_SPIN_NS;

	while (pthread_mutex_trylock(&sending)) {
		if (now_ns() > end) {
			pthread_mutex_lock(&sending);
			return;
		}
#ifdef __x86_64__
		/* With this, QEMU gives the holder's CPU its turn. */
		__builtin_ia32_pause();
#endif
	}
}

/* A CPU that goes offline loses its thread, so that has to look each time. */
static void return_to(int cpu)
{
	cpu_set_t only = {};

	CPU_SET(cpu, &only);
	if (sched_getcpu() != cpu)
		sched_setaffinity(0, sizeof(only), &only);
}

static void *watch_output(void *cpu)
{
	while (!has_exited) {
		struct pollfd polls[] = {
			{ pipes[1], POLLIN, 0 }, { pipes[2], POLLIN, 0 }, { in_flight, POLLIN, 0 },
		};

		return_to((long)cpu);
		poll(polls, 3, -1);
		lock_sending();
		if (!has_exited)
			pass_output();
		pthread_mutex_unlock(&sending);
	}
	return NULL;
}

/* The thread gets our own priority. It is bound to @cpu unless that is negative. */
static void start_thread(void *(*work)(void *), long cpu)
{
	pthread_attr_t attr;
	cpu_set_t only = {};
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	if (cpu >= 0) {
		CPU_SET(cpu, &only);
		pthread_attr_setaffinity_np(&attr, sizeof(only), &only);
	}
	errno = pthread_create(&thread, &attr, work, (void *)cpu);
	if (errno)
		err(1, "pthread_create");
	pthread_attr_destroy(&attr);
}

/* Not on isolated CPUs, which are not in our own mask. */
static void start_threads(void)
{
	struct sched_param highest = { .sched_priority = sched_get_priority_max(SCHED_FIFO) };
	cpu_set_t cpus;

	in_flight = must(eventfd(0, EFD_CLOEXEC));
	start_thread(pass_input, -1);
	/* A page fault would wait for the host, and so let the writer go on. */
	mlockall(MCL_CURRENT);
	sched_setscheduler(0, SCHED_FIFO, &highest);
	must(sched_getaffinity(0, sizeof(cpus), &cpus));
	for (long cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &cpus))
			start_thread(watch_output, cpu);
	}
}

/* Fills @theirs with the command's ends. */
static void open_pipes(int *theirs)
{
	for (int i = 0; i < 3; i++) {
		int ends[2];

		must(pipe2(ends, O_CLOEXEC));
		/* A command that changes its user can then still open /dev/stdout. */
		must(fchmod(ends[0], 0666));
		theirs[i] = ends[i != 0];
		pipes[i] = ends[i == 0];
	}
}

static void open_terminal(const char *path, int *theirs)
{
	terminal = must(open(path, O_RDWR | O_NOCTTY | O_CLOEXEC));
	must(fchmod(terminal, 0666));
	for (int i = 0; i < 3; i++)
		theirs[i] = must(fcntl(terminal, F_DUPFD_CLOEXEC, 3));
}

/* It waits for a byte on @go, so that it writes nothing before the threads are there. */
static void become_command(char **argv, const int *theirs, int go)
{
	eventfd_t count;

	must(setsid());
	for (int i = 0; i < 3; i++)
		must(dup2(theirs[i], i));
	if (terminal >= 0)
		must(ioctl(terminal, TIOCSCTTY, 0));
	must(eventfd_read(go, &count));
	execvp(argv[0], argv);
	if (errno == ENOENT)
		errx(127, "%s: not in the guest, which sees the host only through --share", argv[0]);
	err(126, "%s", argv[0]);
}

/* Returns false once the host has closed the port. */
static bool take_request(pid_t child)
{
	struct request request;
	struct winsize size = {};

	if (!read_all(control_port, &request, sizeof(request)))
		return false;
	size.ws_row = request.value >> 16;
	size.ws_col = request.value;
	if (request.kind == RESIZE && terminal >= 0)
		ioctl(terminal, TIOCSWINSZ, &size);
	/* To its whole group, as a terminal does. It has none until it has called setsid(). */
	if (request.kind == SIGNAL && child && kill(-child, request.value))
		kill(child, request.value);
	return true;
}

/* Returns its status, even if something that it left running holds the streams open. */
static int await_command(pid_t child)
{
	struct pollfd polls[] = {
		{ must(syscall(SYS_pidfd_open, child, 0)), POLLIN, 0 }, { control_port, POLLIN, 0 },
	};
	int status;

	while (!polls[0].revents) {
		if (poll(polls, 2, -1) > 0 && polls[1].revents && !take_request(child))
			polls[1].fd = -1;
	}
	must(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void send_status(uint32_t status)
{
	has_exited = true;
	pthread_mutex_lock(&sending);
	/* What is left fits in two pipes, of which the largest has 1 MiB by default. */
	for (size_t sent = 0, more = 1; more && sent < 2 << 20; sent += more)
		more = pass_output();
	write_all(data_port, (uint32_t[]) { EXITED, status }, HEADER);
	/* The host closes this once it has everything. */
	while (take_request(0))
		;
}

int main(int argc, char **argv)
{
	int theirs[3], go = must(eventfd(0, EFD_CLOEXEC));
	pid_t child;

	if (argc < 5)
		errx(2, "usage: relay DATA CONTROL TERMINAL COMMAND...");
	data_port = must(open(argv[1], O_RDWR | O_CLOEXEC));
	control_port = must(open(argv[2], O_RDWR | O_CLOEXEC));
	if (*argv[3])
		open_terminal(argv[3], theirs);
	else
		open_pipes(theirs);
	/* A write waits until a port is connected. Before that, a read would find its end. */
	write_all(data_port, (uint32_t[]) { 1, 0 }, HEADER);
	write_all(control_port, "", 1);
	/* The first request gives the terminal's size. */
	take_request(0);

	child = must(fork());
	if (!child)
		become_command(argv + 4, theirs, go);
	for (int i = 0; i < 3; i++)
		close(theirs[i]);
	signal(SIGPIPE, SIG_IGN);
	if (terminal < 0)
		start_threads();
	must(eventfd_write(go, 1));
	send_status(await_command(child));
	return 0;
}
