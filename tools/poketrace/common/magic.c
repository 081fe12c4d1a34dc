// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "magic.h"

bool starts_with(int fd, const char *magic)
{
	char start[32];

	return pread(fd, start, strlen(magic), 0) == (ssize_t)strlen(magic) &&
	       !memcmp(start, magic, strlen(magic));
}

bool file_starts_with(const char *path, const char *magic)
{
	/* To open and close a pipe would end its writer. */
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY) : -1;
	bool does = fd >= 0 && starts_with(fd, magic);

	if (fd >= 0)
		close(fd);
	return does;
}
