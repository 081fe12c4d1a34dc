// SPDX-License-Identifier: GPL-2.0
/*
 * put [-a] [-c BYTES] [-f N] FILE: writes standard input to FILE, and prints "ok"
 * or the name of the error. -a appends; -c cuts the writes; -f makes the Nth
 * allocation fail, and prints "spared" if there were fewer.
 * put -m [-f N] MODULE loads a module instead.
 */
#include "util.h"

static int write_file(const char *path, int flags, const char *data, size_t size, size_t chunk)
{
	int fd = open(path, O_WRONLY | flags), error = fd < 0 ? errno : 0;

	for (size_t done = 0; !error && done < size;) {
		ssize_t written = write(fd, data + done, size - done < chunk ? size - done : chunk);

		if (written < 0)
			error = errno;
		done += written;
	}
	close(fd);
	return error;
}

int main(int argc, char **argv)
{
	int flags = O_TRUNC, option, error, fail_nth = -1;
	size_t chunk = SIZE_MAX, size = 0;
	char *data = NULL, *nth = NULL, left[16] = "0";
	bool is_module = false;
	ssize_t got;

	while ((option = getopt(argc, argv, "ac:f:m")) != -1) {
		if (option == 'a')
			flags = O_APPEND;
		else if (option == 'c')
			chunk = atoi(optarg);
		else if (option == 'f')
			nth = optarg;
		else if (option == 'm')
			is_module = true;
	}
	if (optind != argc - 1)
		errx(2, "usage: put [-a] [-c BYTES] [-f N] [-m] FILE");
	if (is_module)
		must(dup2(must(open(argv[optind], O_RDONLY)), 0));
	do {
		data = grown(data, size + (1 << 20));
		got = must(read(0, data + size, 1 << 20));
		size += got;
	} while (got);

	if (nth) {
		fail_nth = must(open("/proc/thread-self/fail-nth", O_RDWR));
		must(pwrite(fail_nth, nth, strlen(nth), 0));
	}
	if (is_module)
		error = syscall(SYS_init_module, data, size, "") ? errno : 0;
	else
		error = write_file(argv[optind], flags, data, size, chunk);
	if (nth) {
		must(pread(fail_nth, left, sizeof(left) - 1, 0));
		must(pwrite(fail_nth, "0", 1, 0));
	}
	puts(error ? strerrorname_np(error) : atoi(left) ? "spared" : "ok");
	return 0;
}
