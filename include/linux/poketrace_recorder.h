/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a flight recorder writes, and where. Two kinds of writer follow this: the code that
 * a back end generates for a site that has only a recorder, and flight/write.c.
 *
 *	interrupts off
 *	mask is zero? give up
 *	claim a slot: add POKETRACE_RECORD_STEP to the head, in a way that no NMI can split
 *	fill the slot, the serial last
 *	interrupts as before
 *
 * So a writer never leaves its CPU, nor holds a slot for long enough to be overtaken by the
 * next lap. And once a CPU has answered an IPI, each slot that it had claimed is filled.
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
 * @duration: for a return: the cycles since its call, shifted into 32 bits as @task says
 * @resume: the address after the function's site
 * @cycles: when, as get_cycles() counts
 * @task: the task's id, and the POKETRACE_TASK_* fields
 * @serial: the head, from just before or just after the claim. In a crash, it tells a slot
 *	that was claimed but never filled.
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
/* Only in a graph. The outermost call has level 1. */
#define POKETRACE_TASK_LEVEL		GENMASK(28, 22)
#define POKETRACE_ONE_LEVEL		BIT(22)
#define POKETRACE_TASK_RETURNS		BIT(29)
/* The duration has lost this many low bytes. */
#define POKETRACE_TASK_COARSENESS	GENMASK(31, 30)

/* The largest power of two that divides a record's size, so that a mask can wrap the head. */
#define POKETRACE_RECORD_STEP \
	(sizeof(struct poketrace_flight_record) & -sizeof(struct poketrace_flight_record))

/**
 * struct poketrace_ring - one CPU's records of one recorder
 * @generated_mask: @mask, or zero to send generated code on to the recorder's callback
 * @mask: takes @head to a slot, in steps; zero while nothing is to be recorded
 * @head: grows with each claim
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
 * @mark: the recorder's
 *
 * These lie among the graph tracer's frames on the task's ret_stack, and the call returns to
 * the same return_to_handler. So whatever can unwind through the one can through the other.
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
 * @ops: its callback does the same work, wherever generated code does not
 * @rings: static data, since generated code reads it before it counts an entry
 * @mark: the top word of its frames, or zero if it records no returns
 * @level_at: the word of a ret_stack that counts its frames, as POKETRACE_TASK_LEVEL does
 * @last_frame_at: the highest word of a ret_stack at which a frame may start
 * @changed: called under ftrace_lock, when its PID filter comes or goes, or @old_runs falls
 * @old_runs: how many of its earlier runs still have a trampoline. A task that was preempted at
 *	the start of one would write to @rings, so no generated code may write meanwhile.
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
