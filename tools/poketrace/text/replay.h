/* SPDX-License-Identifier: GPL-2.0 */
/* Applies a recording to its base image, one change at a time. */
#ifndef _POKETRACE_TOOL_REPLAY_H
#define _POKETRACE_TOOL_REPLAY_H

#include "read/recording.h"
#include "arch.h"

enum action {
	/* A region comes, or goes. */
	ACTION_NAMED,
	ACTION_UNNAMED,
	/* Bytes come, change, or go. */
	ACTION_WRITTEN,
	ACTION_PATCHED,
	ACTION_ERASED,
	ACTION_LOST,
};

/**
 * struct change - one change, which is good until the next is asked for
 * @time: when
 * @tid: the task that made it
 * @task: that task's name, or NULL
 * @action: what happened
 * @kind: what it happened to
 * @place: where
 * @subject: where too, but for a stub's target it is the site that the stub belongs to
 * @old: the bytes before; none for a region
 * @new: the bytes after
 * @size: of a region, or how many records were lost
 * @match: how the old bytes compare with what the recording had put there
 * @displaced: a region that had not ended, and whose addresses the new one takes
 * @too_large: for a module's text, the kernel has left its bytes out
 */
struct change {
	uint64_t time;
	uint32_t tid;
	const char *task;
	enum action action;
	enum kind kind;
	struct place place;
	struct place subject;
	struct code old;
	struct code new;
	uint64_t size;
	enum match match;
	const struct region *displaced;
	bool too_large;
};

/**
 * struct replay - a recording, and the kernel as far as that has been applied
 * @recording: the recording
 * @kernel: the kernel
 * @next: the index of the next event
 * @has_symbols: the base image has given the kernel its symbols
 * @has_bytes: and its bytes
 * @damage: why some of the recording or the base image could not be read, or NULL
 * @nr_repeats: records that said again what was known
 * @tasks: their names by tid
 * @texts: the regions of modules' labels, once the loader has begun to patch them
 * @pieces: the bytes of a change that came in several records
 * @loader: the task that has named a module's text, and has yet to send its bytes
 * @leaving: a region that the latest change ends
 */
struct replay {
	struct recording *recording;
	struct kernel *kernel;
	size_t next;
	bool has_symbols;
	bool has_bytes;
	char *damage;
	unsigned long nr_repeats;
	GHashTable *tasks;
	GHashTable *texts;
	GByteArray *pieces;
	uint32_t loader;
	struct region *leaving;
};

/* Takes @recording over. @base is a folder, or NULL. */
struct replay *replay_new(struct recording *recording, const struct arch *arch, const char *base);
void replay_free(struct replay *replay);

/* False if there is no more change by the time @until. */
bool replay_next(struct replay *replay, uint64_t until, struct change *change);

#endif /* _POKETRACE_TOOL_REPLAY_H */
