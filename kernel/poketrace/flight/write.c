// SPDX-License-Identifier: GPL-2.0
/*
 * The writers of flight records that are in C. They record all returns, and the calls that
 * generated code does not: those on a site that is shared, filtered by PID or on the dispatcher.
 * <linux/poketrace_recorder.h> has the rules. Nothing here calls a function that can be traced, so
 * nothing guards against recursion.
 */
#include <linux/bitfield.h>
#include <linux/kprobes.h>
#include <linux/timex.h>

#include "write.h"

static_assert(!((PID_MAX_LIMIT - 1) & ~POKETRACE_TASK_PID));

struct poketrace_flight poketrace_flights[POKETRACE_MAX_FLIGHTS];

static __always_inline void write_record(struct poketrace_ring *ring, unsigned long mask,
					 struct poketrace_flight_record record)
{
	unsigned long head = poketrace_arch_claim(&ring->head, POKETRACE_RECORD_STEP);
	struct poketrace_flight_record *slot = poketrace_slot(ring->records, mask, head);

	slot->cycles = record.cycles;
	slot->resume = record.resume;
	slot->parent = record.parent;
	slot->task = record.task;
	/*
	 * Store the serial last. A dump from an NMI takes a slot with the right serial to be
	 * complete, and would print a half-written record.
	 */
	barrier();
	WRITE_ONCE(slot->serial, head);
}

static __always_inline struct poketrace_recorder *recorder_of(struct ftrace_ops *ops)
{
	return container_of(ops, struct poketrace_recorder, ops);
}

/*
 * Returns the real caller. After a tail call from a function whose return is hooked, @parent is
 * return_to_handler, and the real address is on the ret_stack.
 */
static __always_inline unsigned long true_parent(unsigned long parent, struct ftrace_regs *fregs)
{
	int idx = 0;

	if (likely(parent != (unsigned long)return_to_handler))
		return parent;
	return ftrace_graph_ret_addr(current, &idx, parent,
				     (unsigned long *)ftrace_regs_get_stack_pointer(fregs));
}

void poketrace_flight_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	struct poketrace_ring *ring;
	unsigned long flags, mask;

	raw_local_irq_save(flags);
	ring = raw_cpu_ptr(recorder_of(ops)->rings);
	mask = READ_ONCE(ring->mask);
	if (mask)
		write_record(ring, mask, (struct poketrace_flight_record) {
			.cycles = get_cycles(),
			.resume = ip + MCOUNT_INSN_SIZE,
			.parent = true_parent(parent_ip, fregs),
			.task = current->pid,
		});
	raw_local_irq_restore(flags);
}
NOKPROBE_SYMBOL(poketrace_flight_call);

static __always_inline struct poketrace_frame *push_frame(unsigned long mark)
{
	struct poketrace_frame *frame = (void *)&current->ret_stack[current->curr_ret_stack];

	/*
	 * An NMI can come between any two of these stores. An unwinder there reads the ret_stack
	 * from its top word, so the mark is stored before curr_ret_stack takes in the frame. Until
	 * that moment a traced call in an NMI can overwrite the mark, so it is stored again
	 * afterwards. The unwinder finds a frame by its retp, so that is cleared, or the stale one
	 * of an earlier call could match.
	 */
	WRITE_ONCE(frame->mark, mark);
	WRITE_ONCE(frame->common.retp, NULL);
	WRITE_ONCE(current->curr_ret_stack, current->curr_ret_stack + POKETRACE_FRAME_WORDS);
	barrier();
	WRITE_ONCE(frame->mark, mark);
	return frame;
}

static __always_inline void enter(struct poketrace_recorder *recorder, unsigned long ip,
				  struct ftrace_regs *fregs)
{
	struct poketrace_ring *ring = raw_cpu_ptr(recorder->rings);
	unsigned long *parent = poketrace_arch_parent_slot((struct pt_regs *)fregs);
	unsigned long mask = READ_ONCE(ring->mask), level;
	struct poketrace_frame *frame;

	if (!mask || atomic_read(&current->tracing_graph_pause))
		return;
	if (!current->ret_stack || current->curr_ret_stack > recorder->last_frame_at) {
		poketrace_arch_claim(&container_of(ring, struct poketrace_flight_cpu, ring)->missed,
				     1);
		return;
	}

	current->ret_stack[recorder->level_at] += POKETRACE_ONE_LEVEL;
	level = current->ret_stack[recorder->level_at];
	frame = push_frame(recorder->mark);
	frame->common.ret = *parent;
	frame->common.func = ip + MCOUNT_INSN_SIZE;
	frame->entered = get_cycles();
	/*
	 * An unwinder in an NMI can find the frame once retp is set, and then reads the return
	 * address from it. So that address must be stored first.
	 */
	barrier();
	frame->common.retp = (unsigned long *)ftrace_regs_get_stack_pointer(fregs);
	/*
	 * An unwinder in an NMI that finds return_to_handler looks for the frame, so complete that.
	 */
	barrier();
	*parent = (unsigned long)return_to_handler;
	write_record(ring, mask, (struct poketrace_flight_record) {
		.cycles = frame->entered,
		.resume = frame->common.func,
		.task = level | current->pid,
	});
}

void poketrace_flight_graph_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				 struct ftrace_regs *fregs)
{
	unsigned long flags;

	raw_local_irq_save(flags);
	enter(recorder_of(ops), ip, fregs);
	raw_local_irq_restore(flags);
}
NOKPROBE_SYMBOL(poketrace_flight_graph_call);

static __always_inline void leave(struct poketrace_recorder *recorder, struct task_struct *task,
				  const struct poketrace_frame *frame)
{
	struct poketrace_ring *ring = raw_cpu_ptr(recorder->rings);
	unsigned long *level = &task->ret_stack[recorder->level_at];
	u32 fields = *level | POKETRACE_TASK_RETURNS | task->pid;
	unsigned long mask = READ_ONCE(ring->mask);
	u64 now, duration;

	*level -= POKETRACE_ONE_LEVEL;
	if (unlikely(!mask))
		return;
	now = get_cycles();
	duration = now - frame->entered;
	while (unlikely(upper_32_bits(duration))) {
		/*
		 * Shift the duration into 32 bits. A huge one means that the counter is behind on
		 * this CPU, or was reset, and is recorded as zero.
		 */
		duration = duration >> 56 ? 0 : duration >> BITS_PER_BYTE;
		fields += FIELD_PREP(POKETRACE_TASK_COARSENESS, 1);
	}
	write_record(ring, mask, (struct poketrace_flight_record) {
		.cycles = now,
		.resume = frame->common.func,
		.duration = duration,
		.task = fields,
	});
}

/*
 * Records a return, and pops the frame below @top off the ret_stack of @task, which is the current
 * one. Returns the real return address.
 */
unsigned long poketrace_flight_pop(struct task_struct *task, unsigned long *top)
{
	const struct poketrace_frame *frame = (struct poketrace_frame *)top - 1;
	unsigned long flags, parent, mark = frame->mark;
	struct poketrace_recorder *recorder;

	recorder = &poketrace_flights[FIELD_GET(POKETRACE_MARK_FLIGHT, mark)].recorder;
	raw_local_irq_save(flags);
	/* Record nothing if the recorder has stopped, or started again, since it made the frame. */
	if (likely(READ_ONCE(recorder->mark) == mark))
		leave(recorder, task, frame);
	parent = frame->common.ret;
	poketrace_arch_unhook_return(frame->common.retp, parent);
	/*
	 * Finish with the frame before popping it. After that, an unwinder in an NMI no longer
	 * finds it, and a traced call in an NMI overwrites it.
	 */
	barrier();
	task->curr_ret_stack -= POKETRACE_FRAME_WORDS;
	raw_local_irq_restore(flags);
	return parent;
}
NOKPROBE_SYMBOL(poketrace_flight_pop);
