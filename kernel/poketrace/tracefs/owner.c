// SPDX-License-Identifier: GPL-2.0
/* Finds out who owns an ops: an instance, a perf event, a live patch or a module. */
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

/*
 * klp_ftrace_handler(), the callback of every live patch. It is static, so it is taken from any
 * patch that is applied. Under klp_mutex.
 */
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

/*
 * Returns the name of the live patch that @ops serves, or NULL. All patches of one function share
 * an ops, and the one on top of its stack is in force.
 */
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

/*
 * Returns the instance of @ops, or NULL. An ops with the PID flag has its instance in ->private,
 * where Linux's PID filter also expects it. The instance cannot go away while we hold ftrace_lock,
 * because it has to unregister its ops first.
 */
static struct trace_array *instance_of(struct ftrace_ops *ops)
{
	return ops->flags & FTRACE_OPS_FL_PID ? ops->private : poketrace_probe_instance(ops);
}

static void show_module(struct seq_file *m, struct ftrace_ops *ops, unsigned long callback)
{
	struct module *mod;

	/* __module_address() needs RCU in newer kernels, and preemption off in older ones. */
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
