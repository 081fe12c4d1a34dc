// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "whole_file.h"

static char *draft;

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

static void remove_draft_and_die(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

FILE *begin_file(const char *path, mode_t mode)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ };
	struct stat there;
	FILE *file;
	int fd;

	if (!stat(path, &there) && !S_ISREG(there.st_mode))
		fail("%s is not a regular file", path);
	draft = g_strconcat(path, ".XXXXXX", NULL);
	fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, mode);
	if (fd < 0)
		fail("%s: %s", path, g_strerror(errno));
	atexit(remove_draft);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		if (signal(signals[i], remove_draft_and_die) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
	file = fdopen(fd, "w");
	if (!file)
		fail("%s: %s", path, g_strerror(errno));
	return file;
}

void end_file(FILE *file, const char *path)
{
	if (ferror(file) || fclose(file) || rename(draft, path))
		fail("%s: %s", path, g_strerror(errno));
	g_clear_pointer(&draft, g_free);
}
