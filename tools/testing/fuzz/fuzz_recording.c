// SPDX-License-Identifier: GPL-2.0
/* Runs the commands of tools/poketrace on arbitrary bytes as the recording. */
#include "commands/commands.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static enum status (*const commands[])(const struct options *, struct replay *) = {
		run_history, run_check, run_timeline, run_image,
	};
	const struct options options = { .json = size & 1,
					 .full = size & 2,
					 .output = "fuzz-output" };
	FILE *file = fmemopen((void *)bytes, size, "r");
	struct replay *replay;

	if (!file)
		return 0;
	replay = replay_new(recording_from(file, "input"), size & 4 ? &ppc64le : &x86_64, NULL);
	commands[size / 8 % G_N_ELEMENTS(commands)](&options, replay);
	replay_free(replay);
	fclose(file);
	return 0;
}
