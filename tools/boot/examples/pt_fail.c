// SPDX-License-Identifier: GPL-2.0
/*
 * The manual's example of a driver that fails: modprobe pt_fail how=WAY, where WAY is warn, oops,
 * panic, hang, deadlock or block. Each time, a function that has returned has laid the trap.
 */
#include <linux/module.h>
#include <linux/workqueue.h>

static char *how = "";
module_param(how, charp, 0);

static int *device_register, spare;
static atomic_t nr_holders;
static DEFINE_SPINLOCK(queue_lock);
static DEFINE_SPINLOCK(device_lock);
static DECLARE_COMPLETION(reset_is_done);

static noinline __noclone int pt_find_device(void)
{
	WRITE_ONCE(device_register, *how ? NULL : &spare);
	return READ_ONCE(device_register) ? 0 : -ENODEV;
}

static noinline __noclone int pt_check_device(void)
{
	return WARN_ON(!READ_ONCE(device_register));
}

static noinline __noclone void pt_start_device(void)
{
	WRITE_ONCE(*READ_ONCE(device_register), 1);
}

static noinline __noclone void pt_give_up(void)
{
	if (!READ_ONCE(device_register))
		panic("pt_fail: no device");
}

static noinline __noclone void pt_wait_for_device(void)
{
	local_irq_disable();
	while (!READ_ONCE(device_register))
		barrier();
	local_irq_enable();
}

static void take_both(spinlock_t *first, spinlock_t *second)
{
	spin_lock(first);
	atomic_inc(&nr_holders);
	while (atomic_read(&nr_holders) < 2)
		cpu_relax();
	spin_lock(second);
	spin_unlock(second);
	spin_unlock(first);
}

static noinline __noclone void pt_send(struct work_struct *work)
{
	take_both(&queue_lock, &device_lock);
}

static noinline __noclone void pt_receive(struct work_struct *work)
{
	take_both(&device_lock, &queue_lock);
}

static void run_on_two_cpus(void)
{
	static DECLARE_WORK(sending, pt_send);
	static DECLARE_WORK(receiving, pt_receive);

	/* Or the work of this CPU could preempt us before the other is queued. */
	preempt_disable();
	schedule_work_on(0, &sending);
	schedule_work_on(1, &receiving);
	preempt_enable();
	flush_work(&sending);
}

static noinline __noclone void pt_reset(void)
{
	wait_for_completion(&reset_is_done);
}

static int __init pt_fail_init(void)
{
	/* The bug: nobody looks at the result. */
	WRITE_ONCE(spare, pt_find_device());

	if (!strcmp(how, "warn"))
		WRITE_ONCE(spare, pt_check_device());
	else if (!strcmp(how, "oops"))
		pt_start_device();
	else if (!strcmp(how, "panic"))
		pt_give_up();
	else if (!strcmp(how, "hang"))
		pt_wait_for_device();
	else if (!strcmp(how, "deadlock") && cpu_online(1))
		run_on_two_cpus();
	else if (!strcmp(how, "block"))
		pt_reset();
	else if (*how)
		return -EINVAL;
	return 0;
}
module_init(pt_fail_init);

static void __exit pt_fail_exit(void)
{
}
module_exit(pt_fail_exit);

MODULE_DESCRIPTION("poketrace example: a driver that fails in the way that it is told");
MODULE_LICENSE("GPL");
