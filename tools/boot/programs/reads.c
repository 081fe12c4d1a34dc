// SPDX-License-Identifier: GPL-2.0
/* reads N [CHILDREN]: calls read_zero() N times, in itself or in each of its children. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_zero(int times)
{
	int fd = open("/dev/zero", O_RDONLY);
	char byte;

	while (times-- > 0) {
		if (read(fd, &byte, 1) != 1)
			err(1, "/dev/zero");
	}
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: reads N [CHILDREN]");
	if (argc == 2)
		read_zero(atoi(argv[1]));

	for (int i = 0; argc > 2 && i < atoi(argv[2]); i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			read_zero(atoi(argv[1]));
			return 0;
		}
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			errx(1, "a child failed");
	}
	return 0;
}
