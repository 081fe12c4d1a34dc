// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the recordings of a module's text as it comes and as it goes:
 *
 *	the text's label, a label for each function, the bytes in pieces
 *	...
 *	the bytes in pieces, the text's label
 *
 * Labels stand in for KSYMBOL records. perf may have a map over a module's addresses, from
 * kcore or an earlier module. A KSYMBOL would misname the start of that map, and its end
 * would take the whole map away.
 */
#include <linux/jump_label.h>
#include <linux/memory.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "journal.h"
#include "module_text.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "poketrace."

/*
 * How long the loader waits for perf's readers to make room: for one perf record, and for all those
 * of one text.
 */
#define RECORD_PATIENCE	HZ
#define TEXT_PATIENCE	(2 * HZ)

static bool record_modules = true;
module_param(record_modules, bool, 0644);
MODULE_PARM_DESC(record_modules, "Tell perf's recordings of modules' text as it comes and goes");

static unsigned int max_module_kb = 8 * 1024;
module_param(max_module_kb, uint, 0644);
MODULE_PARM_DESC(max_module_kb, "KiB of a module's text, past which only its name is recorded");

static bool is_recorded(const struct poketrace_record *label)
{
	struct poketrace_listener *cursor = NULL;

	if (!READ_ONCE(record_modules) || !label->addr)
		return false;
	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	return poketrace_next_recording(&cursor, label);
}

static bool has_room(const struct poketrace_listener *listener,
		     const struct poketrace_record *record)
{
	return poketrace_ring_has_room(listener->event, record->name ? strlen(record->name) :
							  record->old_len + record->new_len);
}

/*
 * Does a recording lack room for @record? With @give_up, such a recording is marked as stalled
 * instead. Nothing waits for a stalled one, so one stuck reader delays the loader only once.
 */
static bool must_wait(const struct poketrace_record *record, bool give_up)
{
	struct poketrace_listener *listener;
	bool wait = false;

	poketrace_for_each_recording(listener, record) {
		if (has_room(listener, record))
			listener->stalled = false;
		else if (give_up)
			listener->stalled = true;
		else
			wait |= !listener->stalled;
	}
	return wait;
}

static bool try_to_tell(const struct poketrace_record *record, bool give_up)
{
	struct poketrace_listener *listener;

	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	if (must_wait(record, give_up))
		return false;

	/*
	 * Jump labels, kprobes and the engine can patch the module by now, each under one of these
	 * locks. Without them, the bytes that we copy could include a passing INT3, or a change
	 * whose own text-poke record comes later.
	 */
	jump_label_lock();
	mutex_lock(&text_mutex);
	poketrace_for_each_recording(listener, record) {
		if (!listener->stalled)
			poketrace_deliver(record, listener->event);
	}
	mutex_unlock(&text_mutex);
	jump_label_unlock();
	return true;
}

/* Sends @record once every ring has room. perf's readers signal nothing, so this polls. */
static void tell_patiently(const struct poketrace_record *record, unsigned long deadline)
{
	if (time_after(deadline, jiffies + RECORD_PATIENCE))
		deadline = jiffies + RECORD_PATIENCE;
	while (!try_to_tell(record, time_after(jiffies, deadline) || fatal_signal_pending(current)))
		schedule_timeout_killable(1);
	cond_resched();
}

/*
 * The label of a whole text does not wait for room. It can use the quarter of the ring that the
 * other perf records leave free, so a reader learns of the text even if its bytes are dropped.
 */
static void tell_label(const struct poketrace_record *label)
{
	struct poketrace_listener *listener;

	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	poketrace_for_each_recording(listener, label)
		poketrace_deliver(label, listener->event);
}

static void tell_bytes(const struct module_memory *mem, bool goes, unsigned long deadline)
{
	for (unsigned int done = 0; done < mem->size; done += POKETRACE_PIECE) {
		const struct poketrace_record piece =
			poketrace_piece((unsigned long)mem->base + done, mem->size - done, goes);

		tell_patiently(&piece, deadline);
	}
}

static void tell_functions(struct module *mod, enum mod_mem_type type, unsigned long deadline)
{
	/*
	 * Only the loader changes this pointer, and it is our caller. At this stage the table still
	 * has the symbols of the init functions.
	 */
	const struct mod_kallsyms *symbols = rcu_dereference_protected(mod->kallsyms, true);

	for (unsigned int i = 0; i < symbols->num_symtab; i++) {
		const Elf_Sym *symbol = &symbols->symtab[i];
		const struct poketrace_record label = {
			.type = POKETRACE_RECORD_LABEL,
			.kind = POKETRACE_LABEL_FUNCTION,
			.addr = symbol->st_value,
			.new_len = symbol->st_size,
			.name = symbols->strtab + symbol->st_name,
		};

		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    within_module_mem_type(label.addr, mod, type))
			tell_patiently(&label, deadline);
	}
}

static struct poketrace_record label_of(struct module *mod, enum mod_mem_type type, bool goes)
{
	unsigned int size = mod->mem[type].size;

	return (struct poketrace_record) {
		.type = POKETRACE_RECORD_LABEL,
		.kind = type == MOD_TEXT ? POKETRACE_LABEL_TEXT : POKETRACE_LABEL_INIT_TEXT,
		.addr = size ? (unsigned long)mod->mem[type].base : 0,
		.old_len = goes ? size : 0,
		.new_len = goes ? 0 : size,
		.name = mod->name,
		.too_large = DIV_ROUND_UP(size, SZ_1K) > READ_ONCE(max_module_kb),
	};
}

static void record_start(struct module *mod, enum mod_mem_type type)
{
	const struct poketrace_record label = label_of(mod, type, false);
	unsigned long deadline = jiffies + TEXT_PATIENCE;

	if (!is_recorded(&label))
		return;
	tell_label(&label);
	if (label.too_large)
		return;
	tell_functions(mod, type, deadline);
	tell_bytes(&mod->mem[type], false, deadline);
}

static void record_end(struct module *mod, enum mod_mem_type type)
{
	const struct poketrace_record label = label_of(mod, type, true);

	if (!is_recorded(&label))
		return;
	if (!label.too_large)
		tell_bytes(&mod->mem[type], true, jiffies + TEXT_PATIENCE);
	tell_label(&label);
}

void poketrace_record_init_end(struct module *mod)
{
	record_end(mod, MOD_INIT_TEXT);
}

/* A module that failed to load still has its init text, so that may end here too. */
void poketrace_record_module_end(struct module *mod)
{
	record_end(mod, MOD_INIT_TEXT);
	record_end(mod, MOD_TEXT);
}

static int module_changes(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_COMING) {
		record_start(mod, MOD_TEXT);
		record_start(mod, MOD_INIT_TEXT);
	}
	return NOTIFY_DONE;
}

/*
 * This notifier has to run last. The others still patch the module's text without telling perf, so
 * a copy taken before them would be stale when the module runs.
 */
static struct notifier_block module_notifier = {
	.notifier_call = module_changes,
	.priority = INT_MIN,
};

static int __init watch_modules(void)
{
	return register_module_notifier(&module_notifier);
}
core_initcall(watch_modules);
