// SPDX-License-Identifier: GPL-2.0
/* Whose an ops is: an instance's, a perf event's, a live patch's or a module's. */
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "owner.h"
#include "probe.h"

void poketrace_show_field(struct seq_file *m, const char *key, const char *value)
{
	seq_printf(m, " %s=", key);
	seq_escape_str(m, value, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

#ifdef CONFIG_LIVEPATCH
#include "livepatch/core.h"
#include "livepatch/patch.h"

/* The callback of every live patch, which has no public name. Under klp_mutex. */
static ftrace_func_t patch_handler;

static ftrace_func_t find_patch_handler(void)
{
	struct klp_object *object;
	struct klp_patch *patch;
	struct klp_func *func;

	klp_for_each_patch(patch) {
		klp_for_each_object(patch, object) {
			klp_for_each_func(object, func) {
				const struct klp_ops *ops = klp_find_ops(func->old_func);

				if (ops)
					return ops->fops.saved_func;
			}
		}
	}
	return NULL;
}

void poketrace_lock_owners(void)
{
	mutex_lock(&klp_mutex);
	patch_handler = find_patch_handler();
}

void poketrace_unlock_owners(void)
{
	mutex_unlock(&klp_mutex);
}

/* Patches of one function share an ops. The one on top is in force. */
static const char *patch_of(struct ftrace_ops *ops)
{
	struct klp_func *top;

	lockdep_assert_held(&klp_mutex);
	if (!patch_handler || ops->saved_func != patch_handler)
		return NULL;
	top = list_first_entry(&container_of(ops, struct klp_ops, fops)->func_stack,
			       struct klp_func, stack_node);
	return kobject_name(top->kobj.parent->parent);
}
#else
void poketrace_lock_owners(void) { }
void poketrace_unlock_owners(void) { }

static const char *patch_of(struct ftrace_ops *ops)
{
	return NULL;
}
#endif

/* An instance unregisters its ops before it goes. The PID filter relies on ->private too. */
static struct trace_array *instance_of(struct ftrace_ops *ops)
{
	return ops->flags & FTRACE_OPS_FL_PID ? ops->private : poketrace_probe_instance(ops);
}

static void show_module(struct seq_file *m, struct ftrace_ops *ops, unsigned long callback)
{
	struct module *mod;

	/* Kernels differ in which of these they want for the lookup. */
	guard(rcu)();
	guard(preempt)();
	mod = __module_address(callback) ?: __module_address((unsigned long)ops);
	if (mod)
		poketrace_show_field(m, "module", module_name(mod));
}

void poketrace_show_owner(struct seq_file *m, struct ftrace_ops *ops, unsigned long callback,
			  const struct poketrace_origin *origin)
{
	const struct trace_array *tr = instance_of(ops);
	const char *patch = patch_of(ops);

	poketrace_show_field(m, "task", origin->comm);
	seq_printf(m, " pid=%d", origin->pid);
	if (tr)
		poketrace_show_field(m, "instance", tr->name ?: ".");
	if (origin->perf_event)
		seq_printf(m, " perf_event=%llu", origin->perf_event);
	if (patch)
		poketrace_show_field(m, "livepatch", patch);
	show_module(m, ops, callback);
}
