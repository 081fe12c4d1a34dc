// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps BPF programs alive for the images that call them, so that detach need not wait.
 *
 * A task that is in a replaced image goes on to call each program in it. Tasks RCU
 * waits until the task has left, or has gone to sleep. If it sleeps in the traced
 * function, BPF has already patched the image to skip the programs after that. If it
 * sleeps in a sleepable program, Tasks Trace RCU waits for the end of that program,
 * and no further. So each sleepable program costs one more round of the two.
 *
 * Images and programs share a queue. BPF replaces an image before it frees a program
 * that the image calls, so the program comes out with the image or later.
 */
#include <linux/poketrace.h>
#include <linux/rcupdate_trace.h>

#include "bpf.h"

#define MAX_HELD_IMAGES	1024

struct queue {
	struct rcu_head *first;
	unsigned int nr_images;
	/* The most sleepable programs that any one of the images calls. */
	unsigned int nr_sleepable;
};

/* This is taken with interrupts off, because a program's last reference can go in a softirq. */
static DEFINE_SPINLOCK(queue_lock);
static struct queue waiting;
/* The images that are held: those in the queue, and those that the worker has taken from it. */
static unsigned int nr_held_images;
/* Sleepable programs that are in some image, but no longer on its trampoline's lists. */
static unsigned int nr_stranded;

static void release_held(struct work_struct *work)
{
	struct rcu_head *head, *next;
	struct queue round;

	scoped_guard(spinlock_irqsave, &queue_lock) {
		round = waiting;
		waiting = (struct queue) {};
	}
	if (round.nr_images) {
		/* An idle task can be in an image too, and Tasks RCU does not wait for those. */
		poketrace_wait_for_readers();
		synchronize_rcu_tasks();
	}
	while (round.nr_sleepable--) {
		synchronize_rcu_tasks_trace();
		synchronize_rcu_tasks();
	}
	scoped_guard(spinlock_irqsave, &queue_lock)
		nr_held_images -= round.nr_images;

	for (head = round.first; head; head = next) {
		next = head->next;
		head->func(head);
		cond_resched();
	}
}
static DECLARE_WORK(release_work, release_held);

static void hold(struct rcu_head *head, rcu_callback_t release)
{
	lockdep_assert_held(&queue_lock);
	head->func = release;
	head->next = waiting.first;
	waiting.first = head;
	queue_work(system_dfl_wq, &release_work);
}

/*
 * Returns an upper bound on the sleepable programs in the current image of @tr. It adds one,
 * because a program that is being detached has left the lists but is still in the image.
 */
static unsigned int most_sleepable(const struct bpf_trampoline *tr)
{
	const struct bpf_tramp_link *link;
	unsigned int nr = 1 + nr_stranded;

	for (int kind = 0; kind < BPF_TRAMP_MAX; kind++) {
		hlist_for_each_entry(link, &tr->progs_hlist[kind], tramp_hlist)
			nr += link->link.prog->sleepable;
	}
	return min_t(unsigned int, nr, BPF_MAX_TRAMP_LINKS);
}

/*
 * BPF calls this when no site leads to the current image of @tr any more. @release is called once
 * no task in the image can still call a program.
 */
bool poketrace_bpf_hold_image(struct bpf_trampoline *tr, rcu_callback_t release)
{
	lockdep_assert_held(&tr->mutex);
	spin_lock_irq(&queue_lock);
	nr_held_images++;
	waiting.nr_images++;
	waiting.nr_sleepable = max(waiting.nr_sleepable, most_sleepable(tr));
	hold(&tr->cur_image->rcu, release);
	spin_unlock_irq(&queue_lock);
	return true;
}

/*
 * BPF calls this after each detach. If too many images are held, the caller waits for the worker,
 * or a loop of detaches would hold memory without end.
 *
 * The worker waits for sleepable programs, and those can load and attach others. To avoid a
 * deadlock, the caller must hold no lock of BPF's, and does not wait if it is such a program.
 */
void poketrace_bpf_limit_held(void)
{
	if (READ_ONCE(nr_held_images) >= MAX_HELD_IMAGES && !current->trc_reader_nesting)
		flush_work(&release_work);
}

/* Keeps @prog for good, because it could not be taken out of an image that may still run. */
void poketrace_bpf_keep_program(struct bpf_prog *prog)
{
	bpf_prog_inc(prog);
	spin_lock_irq(&queue_lock);
	nr_stranded += prog->sleepable;
	spin_unlock_irq(&queue_lock);
}

/*
 * Returns false if no held image can call @prog. Otherwise it returns true, and calls @release when
 * the images that are held now are released.
 */
bool poketrace_bpf_hold_program(struct bpf_prog *prog, rcu_callback_t release)
{
	unsigned long flags;
	bool is_held;

	/*
	 * A program has ->dst_trampoline until it is first attached, so such a one is in no image.
	 */
	if (!bpf_prog_has_trampoline(prog) || prog->aux->dst_trampoline)
		return false;

	spin_lock_irqsave(&queue_lock, flags);
	is_held = nr_held_images;
	if (is_held)
		hold(&prog->aux->rcu, release);
	spin_unlock_irqrestore(&queue_lock, flags);
	return is_held;
}
