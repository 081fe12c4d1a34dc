/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_TOOL_COMMANDS_H
#define _POKETRACE_TOOL_COMMANDS_H

#include "common/output.h"
#include "text/replay.h"

/* What the command line says. */
struct options {
	char **operands;
	char **symbols;
	char *kinds;
	char *since;
	char *until;
	char *at;
	char *base;
	char *output;
	int length;
	gboolean json;
	gboolean full;
	gboolean raw;
};

/* Each prints its result, and returns the exit status. */
enum status run_history(const struct options *options, struct replay *replay);
enum status run_text(const struct options *options, struct replay *replay);
enum status run_image(const struct options *options, struct replay *replay);
enum status run_check(const struct options *options, struct replay *replay);
enum status run_timeline(const struct options *options, struct replay *replay);
enum status run_ring(const struct options *options, struct replay *unused);
enum status run_status(const struct options *options, struct replay *unused);

/* Exits unless there is something to replay. */
struct replay *open_replay(const char *path, const char *base);
/* Says what the recording cannot tell, and whether it was damaged. */
enum status end_replay(const struct replay *replay, enum status status);

/* Exits unless @text is a time. NULL gives @otherwise. */
uint64_t parse_time(const struct replay *replay, const char *text, uint64_t otherwise);
/* Replays up to that time, with a note if the result cannot be trusted. */
void advance_to(struct replay *replay, uint64_t time);

/* A file that takes the place of @path only once it is whole. Both exit on an error. */
FILE *begin_file(const char *path);
void end_file(FILE *file, const char *path);

#endif /* _POKETRACE_TOOL_COMMANDS_H */
