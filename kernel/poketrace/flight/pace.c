// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a paced recorder from overwriting what its reader has yet to copy. A CPU can fill a ring
 * far faster than a disk takes it, and the writer itself can never wait. So:
 *
 *	a quarter of a ring is unread	the reader is woken
 *	half of it is			each task that adds a block is held back, when it next
 *					returns to user space, until the reader has caught up
 *
 * A reader that copies nothing for PATIENCE holds nobody back any more. Records are then
 * overwritten, and the numbers of the blocks say how many.
 *
 * A task can be held back long after its recorder has stopped, so all that it touches is static.
 */
#include <linux/irq_work.h>
#include <linux/task_work.h>

#include "pace.h"
#include "settings.h"

#define PATIENCE	(5 * HZ)
/* How many tasks of one CPU can be on their way to being held back. */
#define NR_TICKETS	8

struct ticket {
	struct callback_head work;
	/* NULL while the ticket is free. */
	struct task_struct *task;
	struct brake *brake;
};

/**
 * struct brake - what holds back the tasks of one CPU
 * @behind: a bit for each slot whose reader has to catch up
 * @until: when those readers run out of patience, in jiffies
 * @work: hands out a ticket, which the slow path may not do itself
 * @tickets: each sends one task to hold_back()
 */
struct brake {
	unsigned long behind;
	unsigned long until;
	struct irq_work work;
	struct ticket tickets[NR_TICKETS];
};

DECLARE_WAIT_QUEUE_HEAD(poketrace_raw_readers);
static DECLARE_WAIT_QUEUE_HEAD(held_tasks);

static void give_back(struct ticket *ticket)
{
	/* Pairs with the acquire in hand_out_ticket(), which goes on to write to the ticket. */
	smp_store_release(&ticket->task, NULL);
}

static void hold_back(struct callback_head *work)
{
	struct ticket *ticket = container_of(work, struct ticket, work);
	struct brake *brake = ticket->brake;
	long left = READ_ONCE(brake->until) - jiffies;

	give_back(ticket);
	if (left > 0 && !(current->flags & PF_EXITING))
		wait_event_interruptible_timeout(held_tasks, !READ_ONCE(brake->behind), left);
}

/* The reader itself is among the tasks that its recorder leaves out. */
static bool current_fills_ring(const struct brake *brake)
{
	struct poketrace_flight *flight;
	bool fills = false;

	poketrace_for_each_flight(flight) {
		if (!test_bit(flight->slot, &brake->behind) ||
		    poketrace_leaves_out_current(flight))
			continue;
		WRITE_ONCE(flight->has_held_back, true);
		fills = true;
	}
	return fills;
}

static void hand_out_ticket(struct irq_work *work)
{
	struct brake *brake = container_of(work, struct brake, work);
	struct ticket *ticket = NULL;

	if (current->flags & (PF_KTHREAD | PF_USER_WORKER | PF_EXITING) ||
	    !current_fills_ring(brake))
		return;
	for (int i = 0; i < NR_TICKETS; i++) {
		/* Pairs with the release in give_back(), which may run on another CPU. */
		struct task_struct *holder = smp_load_acquire(&brake->tickets[i].task);

		if (holder == current)
			return;
		if (!holder)
			ticket = &brake->tickets[i];
	}
	if (!ticket)
		return;
	init_task_work(&ticket->work, hold_back);
	ticket->brake = brake;
	WRITE_ONCE(ticket->task, current);
	if (task_work_add(current, &ticket->work, TWA_RESUME))
		give_back(ticket);
}

static DEFINE_PER_CPU(struct brake, brakes) = { .work = IRQ_WORK_INIT_HARD(hand_out_ticket) };

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible_all(&poketrace_raw_readers);
}

/* For the slow path, which has just begun a block of @ring. */
void poketrace_pace_writer(struct poketrace_flight *flight, const struct poketrace_ring *ring)
{
	static struct irq_work waking = IRQ_WORK_INIT(wake_readers);
	const u64 next = READ_ONCE(ring->copied);
	struct brake *brake = raw_cpu_ptr(&brakes);

	/* A CPU that is going offline runs no more irq_work. */
	if (!poketrace_ring_is_filling(ring, next) || !cpu_online(raw_smp_processor_id()))
		return;
	/* With no barrier we can miss a reader that is about to sleep, until the next block. */
	if (waitqueue_active(&poketrace_raw_readers))
		irq_work_queue(&waking);
	if (ring->head <= next + ring->nr_blocks / 2)
		return;
	if (!test_and_set_bit(flight->slot, &brake->behind))
		WRITE_ONCE(brake->until, jiffies + PATIENCE);
	/* Pairs with the reader's barrier. If it has just caught up, it has missed our bit. */
	smp_mb();
	if (!poketrace_ring_is_filling(ring, READ_ONCE(ring->copied)))
		clear_bit(flight->slot, &brake->behind);
	else if (time_before(jiffies, READ_ONCE(brake->until)))
		irq_work_queue(&brake->work);
}

static void release_brake(const struct poketrace_flight *flight, int cpu)
{
	struct brake *brake = per_cpu_ptr(&brakes, cpu);

	clear_bit(flight->slot, &brake->behind);
	if (wq_has_sleeper(&held_tasks))
		wake_up_interruptible_all(&held_tasks);
	/* A task that has gone to sleep with a ticket could keep it for ever. */
	guard(rcu)();
	for (struct ticket *ticket = brake->tickets; ticket < brake->tickets + NR_TICKETS;
	     ticket++) {
		struct task_struct *holder = READ_ONCE(ticket->task);

		if (holder && task_work_cancel(holder, &ticket->work))
			give_back(ticket);
	}
}

/* A reader has copied the blocks of @ring that come before number @next. */
void poketrace_pace_reader(struct poketrace_flight *flight, struct poketrace_ring *ring, int cpu,
			   u64 next)
{
	if (next > ring->copied) {
		WRITE_ONCE(ring->copied, next);
		WRITE_ONCE(per_cpu(brakes, cpu).until, jiffies + PATIENCE);
	}
	/* Pairs with the writer's barrier, or neither of us might take its bit back. */
	smp_mb();
	if (!poketrace_ring_is_filling(ring, ring->copied))
		release_brake(flight, cpu);
}

/* No writer paces @flight any more. */
void poketrace_pace_end(const struct poketrace_flight *flight)
{
	int cpu;

	for_each_possible_cpu(cpu)
		release_brake(flight, cpu);
}
