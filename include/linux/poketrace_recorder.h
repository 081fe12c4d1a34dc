/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The format of flight records and of their rings. There are two kinds of writer: flight/write.c,
 * and the code that a back end generates for a site that has only a recorder. Both take these
 * steps:
 *
 *	interrupts off
 *	mask is zero? give up
 *	claim a slot: add POKETRACE_RECORD_STEP to the head, in a way that no NMI can split
 *	fill the slot, the serial last
 *	interrupts as before
 *
 * With interrupts off, a writer cannot move to another CPU, nor hold a slot for so long that the
 * ring wraps around to it. It also follows that once a CPU has answered an IPI, each slot that it
 * had claimed is filled.
 */
#ifndef _LINUX_POKETRACE_RECORDER_H
#define _LINUX_POKETRACE_RECORDER_H

#include <linux/bits.h>
#include <linux/ftrace.h>
#include <linux/percpu.h>
#include <asm/poketrace.h>

/**
 * struct poketrace_flight_record - one call, or one return
 * @parent: for function_flight: the caller's return address
 * @duration: for a return: the cycles since its call, shifted right to fit in 32 bits.
 *	POKETRACE_TASK_COARSENESS in @task says how far.
 * @resume: the address after the function's site
 * @cycles: the time, as get_cycles() gives it
 * @task: the task's id, and the POKETRACE_TASK_* fields
 * @serial: the ring's head, from just before or just after the slot was claimed. After a
 *	crash, a stale value shows that the slot was claimed but never filled.
 */
struct poketrace_flight_record {
	union {
		poketrace_text_addr_t parent;
		poketrace_text_addr_t duration;
	};
	poketrace_text_addr_t resume;
	u64 cycles;
	u32 task;
	u32 serial;
};

#define POKETRACE_TASK_PID		GENMASK(21, 0)
/* The depth of the call, for function_graph_flight only. The outermost call has level 1. */
#define POKETRACE_TASK_LEVEL		GENMASK(28, 22)
#define POKETRACE_ONE_LEVEL		BIT(22)
#define POKETRACE_TASK_RETURNS		BIT(29)
/* How many low bytes were shifted out of the duration. */
#define POKETRACE_TASK_COARSENESS	GENMASK(31, 30)

/*
 * What the head grows by for each flight record: the largest power of two that divides a record's
 * size. The size itself need not be a power of two, but this is, so a mask can wrap the head.
 */
#define POKETRACE_RECORD_STEP \
	(sizeof(struct poketrace_flight_record) & -sizeof(struct poketrace_flight_record))

/**
 * struct poketrace_ring - the flight records of one recorder on one CPU
 * @generated_mask: what generated code reads in place of @mask. It is the same, or zero to
 *	make that code call the recorder's callback, as it must under a PID filter.
 * @mask: wraps @head around the ring; zero while nothing is to be recorded
 * @head: grows by POKETRACE_RECORD_STEP for each slot that is claimed
 * @records: the slots
 */
struct poketrace_ring {
	unsigned long generated_mask;
	unsigned long mask;
	unsigned long head;
	struct poketrace_flight_record *records;
};

#ifdef CONFIG_POKETRACE_FLIGHT
/**
 * struct poketrace_frame - a call whose return is to be recorded
 * @common: what unwinders read
 * @entered: the cycles at the call
 * @mark: a copy of the recorder's @mark, which names the recorder and its run
 *
 * These lie among the graph tracer's frames on the task's ret_stack, and the call returns to the
 * same return_to_handler. So whatever can unwind through the graph tracer's frames can unwind
 * through these too.
 */
struct poketrace_frame {
	struct ftrace_ret_stack common;
	u64 entered;
	unsigned long mark;
};

#define POKETRACE_FRAME_WORDS	(sizeof(struct poketrace_frame) / sizeof(long))
#endif

/**
 * struct poketrace_recorder - an ops whose work a trampoline can do by itself
 * @ops: its callback does the same work, for the calls that generated code does not record
 * @rings: static per-CPU data. Generated code reads it without having counted an entry, so
 *	detach would not wait for that code before the memory was freed.
 * @mark: the top word of its frames, or zero if it records no returns
 * @level_at: the index of the word in each task's ret_stack that counts this recorder's
 *	frames, in units of POKETRACE_ONE_LEVEL
 * @last_frame_at: the highest word of a ret_stack at which a frame may start
 * @changed: called under ftrace_lock when the PID filter comes or goes, or @old_runs falls
 * @old_runs: how many earlier runs of this recorder, each from a start to a stop, still have a
 *	trampoline. A task that was preempted at the start of such a trampoline would write to the
 *	new run's @rings, so generated code is kept from writing until this is zero.
 */
struct poketrace_recorder {
	struct ftrace_ops ops;
	struct poketrace_ring __percpu *rings;
	unsigned long mark;
	unsigned int level_at;
	unsigned int last_frame_at;
	void (*changed)(struct poketrace_recorder *recorder);
	unsigned int old_runs;
};

#endif /* _LINUX_POKETRACE_RECORDER_H */
