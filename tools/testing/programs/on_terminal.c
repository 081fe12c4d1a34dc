// SPDX-License-Identifier: GPL-2.0
/* on_terminal COMMAND...: runs it on a terminal of its own, and prints all that it shows there. */
#include <pty.h>

#include "util.h"

int main(int argc, char **argv)
{
	char text[4096];
	ssize_t size;
	int terminal;
	pid_t child = must(forkpty(&terminal, NULL, NULL, NULL));

	if (!child)
		must(execvp(argv[1], argv + 1));
	while ((size = read(terminal, text, sizeof(text))) > 0)
		fwrite(text, 1, size, stdout);
	must(waitpid(child, NULL, 0));
	return 0;
}
