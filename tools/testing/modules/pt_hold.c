// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a task inside a BPF image for a while.
 *
 * Writing its PID to "preempt" returns once a task of higher priority has displaced it
 * on CPU 1, just before it enters RCU for a program. Reading a mapping of /proc/pt_hold
 * makes a sleepable program sleep.
 */
#include <linux/delay.h>
#include <linux/kallsyms.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/proc_fs.h>
#include <asm/irq_regs.h>
#ifdef CONFIG_PPC
#include <asm/hvcall.h>
#endif

#include "pt_target.h"
#include "timer.h"

/* Longer than BPF takes to free a program, and shorter than a real-time task may run. */
#define HOLD_MS	700

static struct hrtimer timer;
static DECLARE_COMPLETION(caught);
static DECLARE_COMPLETION(displaced);
static int victim;

static bool is_about_to_enter(struct pt_regs *regs)
{
	char name[KSYM_SYMBOL_LEN];

	if (current->pid != victim || user_mode(regs) || rcu_preempt_depth() ||
	    current->trc_reader_nesting || preempt_count() != HARDIRQ_OFFSET)
		return false;
	sprint_symbol_no_offset(name, instruction_pointer(regs));
	return str_has_prefix(name, "__bpf_prog_enter");
}

static enum hrtimer_restart look_at_victim(struct hrtimer *timer)
{
	static unsigned int ticks;

	if (is_about_to_enter(get_irq_regs())) {
		complete(&caught);
		return HRTIMER_NORESTART;
	}
	/* An uneven period, so that it does not keep step with the victim's loop. */
	hrtimer_forward_now(timer, 100 * NSEC_PER_USEC + ++ticks * 7 % 997);
	return HRTIMER_RESTART;
}

/* Keeps the CPU, and costs the host nothing. */
static void rest(void)
{
#ifdef CONFIG_X86
	native_halt();
#else
	plpar_hcall_norets(H_CEDE);
#endif
}

static struct task_struct *rival;

static int displace(void *unused)
{
	unsigned long end;

	sched_set_fifo(current);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	wait_for_completion(&caught);
	complete(&displaced);
	for (end = jiffies + msecs_to_jiffies(HOLD_MS); time_before(jiffies, end);)
		rest();
	while (!kthread_should_stop())
		msleep(20);
	return 0;
}

static void stop_rival(void)
{
	if (!IS_ERR_OR_NULL(rival))
		kthread_stop(rival);
}

static int preempt_victim(const char *text, const struct kernel_param *param)
{
	if (kstrtoint(text, 10, &victim))
		return -EINVAL;
	stop_rival();
	rival = kthread_run_on_cpu(displace, NULL, 1, "pt_rival/%u");
	if (!IS_ERR(rival))
		wait_for_completion(&displaced);
	return PTR_ERR_OR_ZERO(rival);
}
pt_command(preempt, preempt_victim);

static int faults;
module_param(faults, int, 0444);

static vm_fault_t sleep_in_fault(struct vm_fault *fault)
{
	WRITE_ONCE(faults, faults + 1);
	msleep(2 * HOLD_MS);
	return VM_FAULT_SIGBUS;
}

static int map_slow_page(struct file *file, struct vm_area_struct *vma)
{
	static const struct vm_operations_struct slow = { .fault = sleep_in_fault };

	vma->vm_ops = &slow;
	return 0;
}

static int __init pt_hold_init(void)
{
	static const struct proc_ops file = { .proc_mmap = map_slow_page };

	pt_timer_setup(&timer, look_at_victim);
	return proc_create("pt_hold", 0400, NULL, &file) ? 0 : -ENOMEM;
}
module_init(pt_hold_init);

static void __exit pt_hold_exit(void)
{
	stop_rival();
	remove_proc_entry("pt_hold", NULL);
}
module_exit(pt_hold_exit);

MODULE_DESCRIPTION("poketrace test: a task that lingers in a BPF image");
MODULE_LICENSE("GPL");
