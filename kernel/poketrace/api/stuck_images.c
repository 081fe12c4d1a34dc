// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a BPF image whose site was set aside while it called the image. The other patcher may bring
 * that call back at any time, and BPF cannot undo a detach. BPF has patched its programs out of the
 * image, so a call of it does no harm. But the image must not be freed until the site has been
 * restored, and taken off it.
 */
#include <linux/bpf.h>
#include <linux/poketrace.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../plan/target.h"
#include "direct.h"

/* Nothing signals when the other patcher restores the site, so a worker polls. */
#define POLL_DELAY	HZ

struct stuck_image {
	struct delayed_work work;
	struct ftrace_ops *ops;
	struct bpf_tramp_image *image;
	void (*put)(struct bpf_tramp_image *image);
};

/* Returns the ops whose site still has @image as its target, or NULL. */
static struct ftrace_ops *caller_of(const struct bpf_tramp_image *image)
{
	const struct poketrace_target *target;

	guard(preempt)();
	target = image->tr ? poketrace_target_at(image->tr->ip) : NULL;
	if (!target || ftrace_jmp_get(READ_ONCE(target->in_force)) != (unsigned long)image->image)
		return NULL;
	return target->ops;
}

static void try_again(struct work_struct *work)
{
	struct stuck_image *stuck = container_of(work, struct stuck_image, work.work);

	poketrace_finish_removal(stuck->ops, stuck->image->tr->ip);
	if (caller_of(stuck->image)) {
		queue_delayed_work(system_dfl_wq, &stuck->work, POLL_DELAY);
		return;
	}
	stuck->put(stuck->image);
	kfree(stuck);
}

/*
 * Returns false if no site calls @image. Otherwise it returns true, and calls @put later, once the
 * site has been taken off the image.
 */
bool poketrace_bpf_keep_stuck_image(struct bpf_tramp_image *image,
				    void (*put)(struct bpf_tramp_image *image))
{
	struct ftrace_ops *ops = caller_of(image);
	struct stuck_image *stuck;

	if (!ops)
		return false;
	/*
	 * The caller cannot handle a failure. A site has at most one such image, so this is
	 * bounded.
	 */
	stuck = kzalloc_obj(*stuck, GFP_KERNEL | __GFP_NOFAIL);
	stuck->ops = ops;
	stuck->image = image;
	stuck->put = put;
	INIT_DELAYED_WORK(&stuck->work, try_again);
	queue_delayed_work(system_dfl_wq, &stuck->work, POLL_DELAY);
	return true;
}
