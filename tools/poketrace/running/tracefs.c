// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>

#include "common/output.h"
#include "tracefs.h"

const char *find_tracefs(void)
{
	static const char * const folders[] = {
		"/sys/kernel/tracing", "/sys/kernel/debug/tracing",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *readme = g_build_filename(folders[i], "README", NULL);
		struct stat there;

		if (!stat(readme, &there))
			return folders[i];
		if (errno == EACCES)
			fail("%s: %s; run this as root", folders[i], g_strerror(errno));
	}
	fail("tracefs is not mounted on %s; as root, run: mount -t tracefs nodev %s", folders[0],
	     folders[0]);
}
