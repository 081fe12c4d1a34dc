// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a trampoline whose only client is a flight recorder. It stores the flight record
 * itself, and needs no stack frame. Of the registers that it uses, only %rdx is live at a
 * function's entry. The parts in brackets are for function_graph_flight.
 *
 *	pushf; cli
 *	mov	%gs:generated_mask, %r11;  jz 1f
 *	[jump to 1f unless the task's ret_stack can take a frame]
 *	push	%rdx
 *	[push a struct poketrace_frame, and hook the return]
 *	rdtsc
 *	xadd	%r10, %gs:head			no lock: only an NMI could come between
 *	mov	<cycles, resume, parent, task, serial>, slot
 *	pop	%rdx
 *	popf
 *	ret
 * 1:	popf
 *	<an ordinary trampoline, which calls the recorder's callback>
 */
#include <linux/poketrace_recorder.h>
#include <linux/sched.h>

#include "recorder.h"
#include "unwind.h"

#define RING(field)	((__force unsigned long)&recorder->rings->field)
#define TASK(field)	offsetof(struct task_struct, field)
#define FRAME(field)	offsetof(struct poketrace_frame, field)
#define RECORD(field)	offsetof(struct poketrace_flight_record, field)

#ifndef POKETRACE_CURRENT_TASK
#define POKETRACE_CURRENT_TASK	current_task
#endif

/* The offsets from %rsp of the two return addresses, once the flags and %rdx are pushed. */
#define RESUME_AT	16
#define PARENT_AT	24

static_assert(sizeof(struct poketrace_flight_record) == 3 * POKETRACE_RECORD_STEP);

struct detours {
	unsigned int jumps[4];
	unsigned int nr;
};

static void detour_if(struct emitter *e, struct detours *detours, u8 condition)
{
	detours->jumps[detours->nr++] = emit_far_jump_if(e, condition);
}

static void stack_depth(struct emitter *e, unsigned int bytes)
{
	poketrace_unwind_from(e->image, e->len, bytes);
}

static void load_current(struct emitter *e, enum reg to)
{
	emit_percpu_op(e, OP_LOAD, to, (__force unsigned long)&POKETRACE_CURRENT_TASK);
}

static void store_cycles(struct emitter *e, enum reg base, unsigned int offset)
{
	emit_memory_op32(e, OP_STORE, AX, base, offset);
	emit_memory_op32(e, OP_STORE, DX, base, offset + sizeof(u32));
}

/* Leaves the task in %rax, and its ret_stack in %r10. */
static void check_ret_stack(struct emitter *e, const struct poketrace_recorder *recorder,
			    struct detours *detours)
{
	load_current(e, AX);
	emit_memory_imm32(e, ARITHMETIC_CMP, AX, TASK(tracing_graph_pause), 0);
	detour_if(e, detours, JNZ_SHORT);
	emit_memory_op(e, OP_LOAD, R10, AX, TASK(ret_stack));
	emit_test(e, R10);
	detour_if(e, detours, JZ_SHORT);
	emit_memory_imm32(e, ARITHMETIC_CMP, AX, TASK(curr_ret_stack), recorder->last_frame_at);
	detour_if(e, detours, JA_SHORT);
}

/*
 * Pushes a struct poketrace_frame, and leaves its address in %r10. The order of the stores matters
 * to an NMI; see push_frame() and enter() in flight/write.c.
 */
static void push_frame(struct emitter *e, const struct poketrace_recorder *recorder)
{
	emit_memory_imm32(e, ARITHMETIC_ADD, R10, recorder->level_at * sizeof(long),
			  POKETRACE_ONE_LEVEL);
	emit_memory_op32(e, OP_LOAD, DX, AX, TASK(curr_ret_stack));
	emit_lea_indexed(e, R10, R10, DX, sizeof(long));
	emit_movabs(e, DX, recorder->mark);
	emit_memory_op(e, OP_STORE, DX, R10, FRAME(mark));
	emit_clear(e, R10, FRAME(common.retp));
	emit_memory_imm32(e, ARITHMETIC_ADD, AX, TASK(curr_ret_stack), POKETRACE_FRAME_WORDS);
	emit_memory_op(e, OP_STORE, DX, R10, FRAME(mark));

	emit_load(e, DX, PARENT_AT);
	emit_memory_op(e, OP_STORE, DX, R10, FRAME(common.ret));
	emit_load(e, DX, RESUME_AT);
	emit_memory_op(e, OP_STORE, DX, R10, FRAME(common.func));
	emit_lea(e, DX, PARENT_AT);
	emit_memory_op(e, OP_STORE, DX, R10, FRAME(common.retp));
	emit_store_imm(e, (long)return_to_handler, PARENT_AT);
}

/* Takes the ring's mask in %r11. Leaves the slot's address in %r11, and the serial in %r10. */
static void claim_slot(struct emitter *e, const struct poketrace_recorder *recorder)
{
	emit_mov_imm(e, R10, POKETRACE_RECORD_STEP);
	emit_percpu_op(e, OP_XADD, R10, RING(head));
	emit_op(e, OP_AND, MODE_REGISTER, R11, R10);
	emit_lea_indexed(e, R11, R11, R11, 2);
	emit_percpu_op(e, OP_ADD, R11, RING(records));
}

static void copy_address(struct emitter *e, unsigned int from, unsigned int to)
{
	emit_load(e, AX, from);
	emit_memory_op32(e, OP_STORE, AX, R11, to);
}

static void fill_slot(struct emitter *e, const struct poketrace_recorder *recorder)
{
	store_cycles(e, R11, RECORD(cycles));
	copy_address(e, RESUME_AT, RECORD(resume));
	if (!recorder->mark)
		copy_address(e, PARENT_AT, RECORD(parent));

	load_current(e, AX);
	if (recorder->mark) {
		emit_memory_op(e, OP_LOAD, DX, AX, TASK(ret_stack));
		emit_memory_op32(e, OP_LOAD, DX, DX, recorder->level_at * sizeof(long));
	}
	emit_memory_op32(e, recorder->mark ? OP_OR : OP_LOAD, DX, AX, TASK(pid));
	emit_memory_op32(e, OP_STORE, DX, R11, RECORD(task));
	emit_memory_op32(e, OP_STORE, R10, R11, RECORD(serial));
}

void poketrace_emit_recorder(struct emitter *e, const struct poketrace_recorder *recorder)
{
	struct detours detours = {};

	/*
	 * A Xen PV guest cannot mask interrupts with cli, so it has to use the recorder's callback.
	 */
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return;

	emit_pushf(e);
	stack_depth(e, 8);
	emit_cli(e);
	emit_percpu_op(e, OP_LOAD, R11, RING(generated_mask));
	emit_test(e, R11);
	detour_if(e, &detours, JZ_SHORT);
	if (recorder->mark)
		check_ret_stack(e, recorder, &detours);

	emit_push(e, DX);
	stack_depth(e, 16);
	if (recorder->mark)
		push_frame(e, recorder);
	emit_rdtsc(e);
	if (recorder->mark)
		store_cycles(e, R10, FRAME(entered));
	claim_slot(e, recorder);
	fill_slot(e, recorder);
	emit_pop(e, DX);
	stack_depth(e, 8);
	emit_popf(e);
	stack_depth(e, 0);
	emit_return(e);

	while (detours.nr)
		emit_far_landing(e, detours.jumps[--detours.nr]);
	stack_depth(e, 8);
	emit_popf(e);
	stack_depth(e, 0);
}
