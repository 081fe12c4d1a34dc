/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model of calls, under every view. It walks through a file once, keeps a stack of open calls
 * for each task, and tells the view as each call begins and ends. Calls always nest, and a task's
 * time never goes back, whatever the file has lost.
 */
#ifndef _POKETRACE_TOOL_MODEL_H
#define _POKETRACE_TOOL_MODEL_H

#include "functions.h"
#include "reader.h"

/* Whether a call's beginning was seen. If not, it is known only from its return. */
enum beginning { BEGAN_HERE, BEGAN_BEFORE_SNAPSHOT, BEGAN_BEFORE_GAP };

/**
 * struct call - an open call, in its task's stack
 * @function: what was called
 * @site: its address
 * @start: when, or the time from which the recording covers it
 * @callers: one bit for each of the functions around it, to rule out recursion quickly
 * @in_callees: how long its callees and its interrupts have had a CPU
 * @callees_asleep: how long they have had none
 * @cpu: where it began
 * @level: the POKETRACE_LEVEL_* bits at its beginning
 * @beginning: an enum beginning
 * @is_recursive: the same function is open further out
 * @data: for the view, and NULL at first
 * @asleep: the rest is good once the call has ended. This is how long its task had no CPU.
 * @covered: the time from @start to its end
 * @duration: its whole duration if it has returned, and otherwise @covered
 * @value: what it returned, or in a file that lacks returns, the id of its caller's function
 * @has_returned: if not, its task has ended, or the snapshot, or records are missing
 */
struct call {
	struct function *function;
	uint64_t site;
	uint64_t start;
	uint64_t callers;
	uint64_t in_callees;
	uint64_t callees_asleep;
	unsigned int cpu;
	uint8_t level;
	uint8_t beginning;
	bool is_recursive;
	bool has_returned;
	void *data;
	uint64_t asleep;
	uint64_t covered;
	uint64_t duration;
	uint64_t value;
};

/**
 * struct task - a thread, or a CPU's idle task
 * @stack: its open calls, the outermost first. It can move when a call begins.
 * @depth: how many those are
 * @room: how many fit
 * @now: the time of its last record
 * @asleep: how long it has had no CPU, in all
 * @pid: zero for an idle task
 * @tgid: its process, or zero if that is not known
 * @cpu: where it ran last
 * @name: may be anything that a file holds
 * @is_wanted: the view is told of its calls
 * @is_off: the rest is the model's own. It has given up its CPU.
 * @has_ended: it has done so for the last time
 * @run: numbers the stretches of tasks' time in which no record is missing
 * @stream: the one that points to it, if any
 */
struct task {
	struct call *stack;
	unsigned int depth;
	unsigned int room;
	uint64_t now;
	uint64_t asleep;
	unsigned int pid;
	unsigned int tgid;
	unsigned int cpu;
	char name[17];
	bool is_wanted;
	bool is_off;
	bool has_ended;
	size_t run;
	struct stream *stream;
};

/* A task is NULL if the recording leaves it out. @state is the letter that ps shows, or zero. */
struct task_switch {
	uint64_t time;
	unsigned int cpu;
	const struct task *from;
	const struct task *to;
	char state;
};

/*
 * A view embeds this. Any callback may be NULL. During enter() and leave(), the call is the last of
 * its task's stack. With @needs_order, calls of different CPUs come in order of time too.
 */
struct view {
	bool needs_order;
	/* The view sets this to end the walk early. */
	bool has_enough;
	void (*enter)(struct view *view, struct task *task, struct call *call);
	void (*leave)(struct view *view, struct task *task, struct call *call);
	void (*switched)(struct view *view, const struct task_switch *change);
	void (*lost)(struct view *view, unsigned int cpu, uint64_t time, uint64_t nr_records);
	void (*begin_snapshot)(struct view *view, const StoredSnapshot *snapshot, size_t number);
	void (*end_snapshot)(struct view *view, const StoredSnapshot *snapshot, size_t number);
};

#define view_of(type, pointer)	((type *)((char *)(pointer) - offsetof(type, view)))

/**
 * struct model - a file, the part of it that is wanted, and what the last walk found
 * @file: the file
 * @functions: its functions
 * @first: the index of the first snapshot that is wanted
 * @end: the index after the last
 * @task: a PID or a glob of names, or NULL for all tasks
 * @is_only_of_end: the view shows no more than how the snapshot ends
 * @nr_calls: the calls of those tasks
 * @nr_unfinished: those whose return was not seen
 * @nr_lost: records that were overwritten before they were saved, or that damaged blocks had
 * @nr_damaged: blocks
 * @knowledge: the model's own
 */
struct model {
	const struct call_file *file;
	struct functions *functions;
	size_t first;
	size_t end;
	const char *task;
	bool is_only_of_end;
	uint64_t nr_calls;
	uint64_t nr_unfinished;
	uint64_t nr_lost;
	uint64_t nr_damaged;
	struct knowledge *knowledge;
};

/* A second walk has to have the same @needs_order. */
void walk(struct model *model, struct view *view);
void forget_walks(struct model *model);

static inline struct call *caller_of(const struct task *task, struct call *call)
{
	return call == task->stack ? NULL : call - 1;
}

/* How long the function's own code has had a CPU. */
static inline uint64_t own_time(const struct call *call)
{
	return call->covered - MIN(call->covered, call->asleep + call->in_callees);
}

/* A call that goes on after a gap in the records was counted before that gap, or as lost. */
static inline bool counts_as_call(const struct call *call)
{
	return call->beginning != BEGAN_BEFORE_GAP;
}

#endif /* _POKETRACE_TOOL_MODEL_H */
