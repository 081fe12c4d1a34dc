// SPDX-License-Identifier: GPL-2.0
/* reads N [CHILDREN]: calls read_zero() N times, in itself or in each of its children. */
#include "util.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: reads N [CHILDREN]");
	if (argc == 2)
		read_zero(atoi(argv[1]));

	for (int i = 0; argc > 2 && i < atoi(argv[2]); i++) {
		pid_t child = must(fork());

		if (!child) {
			read_zero(atoi(argv[1]));
			return 0;
		}
		await_child(child);
	}
	return 0;
}
