// SPDX-License-Identifier: GPL-2.0
/*
 * The ftrace_ops API, one call for each write of "VERB SLOT [ARGUMENT]" to the
 * parameter "command". The write returns the call's error.
 */
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "pt_target.h"

struct slot {
	struct ftrace_ops ops;
	atomic_long_t hits;
	/* The callback calls a traced function itself, this deep at most. */
	int depth_left;
	bool takes_stack;
	/* The callback calls pt_target_b(). */
	bool relays;
	/* The traced function does not run, and returns zero. */
	bool skips;
};

static struct slot *slots[64];

static long taken;
module_param(taken, long, 0444);
static char stack[1024];
module_param_string(stack, stack, sizeof(stack), 0444);

static __always_inline void save_stack(void)
{
	unsigned long entries[12];
	unsigned int nr = stack_trace_save(entries, ARRAY_SIZE(entries), 0);
	int len = 0;

	for (unsigned int i = 0; i < nr; i++)
		len += scnprintf(stack + len, sizeof(stack) - len, "%ps ", (void *)entries[i]);
}

static notrace long pt_nothing(void)
{
	return 0;
}

static notrace void pt_count(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	struct slot *slot = ops->private;

	atomic_long_inc(&slot->hits);
	if (slot->takes_stack)
		save_stack();
	if (slot->skips)
		ftrace_regs_set_instruction_pointer(fregs, (unsigned long)pt_nothing);
	if (slot->relays)
		pt_target_b(0);
	if (slot->depth_left) {
		slot->depth_left--;
		pt_target_a(0);
	}
}

static notrace void pt_count_ten(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				 struct ftrace_regs *fregs)
{
	atomic_long_add(10, &((struct slot *)ops->private)->hits);
}

static int create(struct slot **slot, const char *options)
{
	static const struct {
		const char *name;
		unsigned long flag;
	} flags[] = {
		{ "regs", FTRACE_OPS_FL_SAVE_REGS }, { "recursion", FTRACE_OPS_FL_RECURSION },
		{ "rcu", FTRACE_OPS_FL_RCU }, { "ipmodify", FTRACE_OPS_FL_IPMODIFY },
		{ "permanent", FTRACE_OPS_FL_PERMANENT },
	};

	*slot = kzalloc(sizeof(**slot), GFP_KERNEL);
	if (!*slot)
		return -ENOMEM;
	(*slot)->ops.private = *slot;
	(*slot)->ops.func = strstr(options, "nofunc") ? NULL : pt_count;
	(*slot)->relays = strstr(options, "relay");
	(*slot)->skips = strstr(options, "skip");
	(*slot)->takes_stack = strstr(options, "stack");
	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		(*slot)->ops.flags |= strstr(options, flags[i].name) ? flags[i].flag : 0;
	return 0;
}

static void destroy(struct slot **slot)
{
	if ((*slot)->ops.flags & FTRACE_OPS_FL_ENABLED)
		unregister_ftrace_function(&(*slot)->ops);
	ftrace_free_filter(&(*slot)->ops);
	kfree(*slot);
	*slot = NULL;
}

static int edit_address(struct slot *slot, const char *hex, bool remove)
{
	unsigned long addr;

	return kstrtoul(hex, 16, &addr) ?: ftrace_set_filter_ip(&slot->ops, addr, remove, 0);
}

static void starve(bool on)
{
#ifdef CONFIG_FAULT_INJECTION
	current->make_it_fail = on;
#endif
}

/* The script has set failslab to fail every allocation of a task that asks for it. */
static int unregister_starved(struct slot *slot)
{
	int err;

	starve(true);
	err = pt_expect(!kmalloc(1, GFP_KERNEL)) ?: unregister_ftrace_function(&slot->ops);
	starve(false);
	return err;
}

static int run_on_slot(const char *verb, struct slot *slot, char *argument)
{
	if (!strcmp(verb, "register"))
		return register_ftrace_function(&slot->ops);
	if (!strcmp(verb, "unregister"))
		return unregister_ftrace_function(&slot->ops);
	if (!strcmp(verb, "starve"))
		return unregister_starved(slot);
	if (!strcmp(verb, "filter") || !strcmp(verb, "only"))
		return ftrace_set_filter(&slot->ops, *argument ? argument : NULL, strlen(argument),
					 *verb == 'o');
	if (!strcmp(verb, "notrace"))
		return ftrace_set_notrace(&slot->ops, argument, strlen(argument), 0);
	if (!strcmp(verb, "add") || !strcmp(verb, "remove"))
		return edit_address(slot, argument, *verb == 'r');
	if (!strcmp(verb, "recurse"))
		return kstrtoint(argument, 10, &slot->depth_left);

	if (!strcmp(verb, "take"))
		taken = atomic_long_xchg(&slot->hits, 0);
	else if (!strcmp(verb, "tenfold"))
		slot->ops.func = pt_count_ten;
	else
		return -EOPNOTSUPP;
	return 0;
}

/* For ftrace_kill(), which is not exported. */
static int call_address(const char *hex)
{
	void (*function)(void);
	int err = kstrtoul(hex, 16, (unsigned long *)&function);

	if (!err)
		function();
	return err;
}

static int run_command(const char *text, const struct kernel_param *param)
{
	char verb[16], argument[64] = "";
	unsigned int index;

	if (sscanf(text, "%15s %u %63s", verb, &index, argument) < 2 || index >= ARRAY_SIZE(slots))
		return -EOPNOTSUPP;
	if (!strcmp(verb, "call"))
		return call_address(argument);
	if (!strcmp(verb, "new"))
		return slots[index] ? -EEXIST : create(&slots[index], argument);
	if (!slots[index])
		return -ESRCH;
	if (strcmp(verb, "free"))
		return run_on_slot(verb, slots[index], argument);
	destroy(&slots[index]);
	return 0;
}
pt_command(command, run_command);

static void __exit pt_ops_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(slots); i++) {
		if (slots[i])
			destroy(&slots[i]);
	}
}
module_exit(pt_ops_exit);

MODULE_DESCRIPTION("poketrace test: the ftrace_ops API for scripts");
MODULE_LICENSE("GPL");
