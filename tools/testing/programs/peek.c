// SPDX-License-Identifier: GPL-2.0
/* peek HEX_ADDRESS LENGTH: writes kernel memory to standard output. */
#include "kcore.h"

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: peek HEX_ADDRESS LENGTH");
	must(write(1, read_kernel(strtoull(argv[1], NULL, 16), atoi(argv[2])), atoi(argv[2])));
	return 0;
}
