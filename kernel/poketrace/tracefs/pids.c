// SPDX-License-Identifier: GPL-2.0
/*
 * set_ftrace_pid and set_ftrace_notrace_pid. Each CPU keeps the verdict on its
 * current task, renewed at every context switch, for callbacks to read.
 */
#include <linux/mm.h>
#include <trace/events/sched.h>

#include "../ops.h"
#include "trace.h"

/* Covers both lists of every trace array. Outside ftrace_lock. */
static DEFINE_MUTEX(pids_lock);

struct pid_file {
	struct trace_array *tr;
	struct trace_pid_list __rcu **slot;
};

static struct trace_pid_list *list_in(struct trace_pid_list __rcu **slot)
{
	return rcu_dereference_protected(*slot, lockdep_is_held(&pids_lock));
}

static bool has_pids(struct trace_array *tr)
{
	return list_in(&tr->function_pids) || list_in(&tr->function_no_pids);
}

static void judge_task(struct trace_array *tr, struct task_struct *task)
{
	bool ignored = trace_ignore_this_task(rcu_dereference_sched(tr->function_pids),
					      rcu_dereference_sched(tr->function_no_pids), task);

	this_cpu_write(tr->array_buffer.data->ftrace_ignore_pid,
		       ignored ? FTRACE_PID_IGNORE : task->pid);
}

static void on_switch(void *tr, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	judge_task(tr, next);
}

static void judge_current(void *tr)
{
	judge_task(tr, current);
}

/* With no @parent, @task is removed. */
static void update_lists(struct trace_array *tr, struct task_struct *parent,
			 struct task_struct *task)
{
	guard(preempt)();
	trace_filter_add_remove_task(rcu_dereference_sched(tr->function_pids), parent, task);
	trace_filter_add_remove_task(rcu_dereference_sched(tr->function_no_pids), parent, task);
}

static void on_fork(void *tr, struct task_struct *parent, struct task_struct *child)
{
	update_lists(tr, parent, child);
}

static void on_free(void *tr, struct task_struct *task)
{
	update_lists(tr, NULL, task);
}

void ftrace_pid_follow_fork(struct trace_array *tr, bool enable)
{
	if (enable) {
		register_trace_sched_process_fork(on_fork, tr);
		register_trace_sched_process_free(on_free, tr);
	} else {
		unregister_trace_sched_process_fork(on_fork, tr);
		unregister_trace_sched_process_free(on_free, tr);
	}
}

static void trace_every_task(struct trace_array *tr)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(tr->array_buffer.data, cpu)->ftrace_ignore_pid = FTRACE_PID_TRACE;
}

/* Takes @list over, unless it fails. Clearing a list cannot fail. */
static int replace_list(struct trace_array *tr, struct trace_pid_list __rcu **slot,
			struct trace_pid_list *list)
{
	struct trace_pid_list *old = list_in(slot);
	int err;

	if (!old && !list)
		return 0;
	if (!has_pids(tr)) {
		err = register_trace_sched_switch(on_switch, tr);
		if (err)
			return err;
	}

	rcu_assign_pointer(*slot, list);
	if (has_pids(tr))
		on_each_cpu(judge_current, tr, true);
	else
		unregister_trace_sched_switch(on_switch, tr);
	scoped_guard(mutex, &ftrace_lock)
		poketrace_pids_changed(tr);

	if (old) {
		/* Pairs with the tracepoint probes above, which run with preemption off. */
		synchronize_rcu();
		trace_pid_list_free(old);
	}
	if (!has_pids(tr))
		trace_every_task(tr);
	return 0;
}

void ftrace_clear_pids(struct trace_array *tr)
{
	guard(mutex)(&pids_lock);
	replace_list(tr, &tr->function_pids, NULL);
	replace_list(tr, &tr->function_no_pids, NULL);
}

static void *pids_start(struct seq_file *m, loff_t *pos)
{
	struct pid_file *pids = m->private;

	mutex_lock(&pids_lock);
	if (list_in(pids->slot))
		return trace_pid_start(list_in(pids->slot), pos);
	return *pos ? NULL : pids;
}

static void *pids_next(struct seq_file *m, void *v, loff_t *pos)
{
	struct pid_file *pids = m->private;

	if (v != pids)
		return trace_pid_next(list_in(pids->slot), v, pos);
	++*pos;
	return NULL;
}

static void pids_stop(struct seq_file *m, void *v)
{
	mutex_unlock(&pids_lock);
}

static int pids_show(struct seq_file *m, void *v)
{
	if (v != m->private)
		return trace_pid_show(m, v);
	seq_puts(m, "no pid\n");
	return 0;
}

static const struct seq_operations pids_seq_ops = {
	.start = pids_start,
	.next = pids_next,
	.stop = pids_stop,
	.show = pids_show,
};

static int open_list(struct trace_array *tr, struct trace_pid_list __rcu **slot, struct file *file)
{
	int err = tracing_check_open_get_tr(tr);
	struct pid_file *pids;

	if (err)
		return err;
	pids = __seq_open_private(file, &pids_seq_ops, sizeof(*pids));
	if (!pids) {
		trace_array_put(tr);
		return -ENOMEM;
	}
	*pids = (struct pid_file) { tr, slot };

	if (file->f_mode & FMODE_WRITE && file->f_flags & O_TRUNC) {
		guard(mutex)(&pids_lock);
		replace_list(tr, slot, NULL);
	}
	return 0;
}

static int traced_open(struct inode *inode, struct file *file)
{
	struct trace_array *tr = inode->i_private;

	return open_list(tr, &tr->function_pids, file);
}

static int untraced_open(struct inode *inode, struct file *file)
{
	struct trace_array *tr = inode->i_private;

	return open_list(tr, &tr->function_no_pids, file);
}

static ssize_t pids_write(struct file *file, const char __user *ubuf, size_t cnt, loff_t *ppos)
{
	struct pid_file *pids = ((struct seq_file *)file->private_data)->private;
	struct trace_pid_list *list;
	int done, err;

	if (!cnt)
		return 0;

	guard(mutex)(&pids_lock);
	done = trace_pid_write(list_in(pids->slot), &list, ubuf, cnt);
	if (done < 0)
		return done;
	err = replace_list(pids->tr, pids->slot, list);
	if (err) {
		trace_pid_list_free(list);
		return err;
	}
	*ppos += done;
	return done;
}

static int pids_release(struct inode *inode, struct file *file)
{
	trace_array_put(inode->i_private);
	return seq_release_private(inode, file);
}

#define PID_FOPS(open_file) {		\
	.open = open_file,		\
	.read = seq_read,		\
	.write = pids_write,		\
	.llseek = tracing_lseek,	\
	.release = pids_release,	\
}

static const struct file_operations traced_fops = PID_FOPS(traced_open);
static const struct file_operations untraced_fops = PID_FOPS(untraced_open);

void ftrace_init_tracefs(struct trace_array *tr, struct dentry *d_tracer)
{
	trace_create_file("set_ftrace_pid", TRACE_MODE_WRITE, d_tracer, tr, &traced_fops);
	trace_create_file("set_ftrace_notrace_pid", TRACE_MODE_WRITE, d_tracer, tr,
			  &untraced_fops);
}
