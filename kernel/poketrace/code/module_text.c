// SPDX-License-Identifier: GPL-2.0
/*
 * Tells decoders of a module's text as it comes and as it goes.
 *
 * perf puts a KSYMBOL's name at the start of the map that the KSYMBOL falls in, and applies a text
 * poke to one map only. So the text is cut into parts, one for each function, and each part gets a
 * map of its own:
 *
 *	before anything patches it:	a KSYMBOL for each part, and after the first, the text's own
 *	before any of it runs:		the bytes of each part
 *	when it goes:			the bytes, then the same KSYMBOLs with the text's own last
 */
#include <linux/bitmap.h>
#include <linux/bsearch.h>
#include <linux/jump_label.h>
#include <linux/memory.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "foreign.h"
#include "module_text.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "poketrace."

/*
 * How long the loader waits for perf's readers to make room: for one batch of records, and for
 * all those of one step above. A large text gets more time.
 */
#define RECORD_PATIENCE		HZ
#define STEP_PATIENCE(size)	(HZ + HZ * DIV_ROUND_UP(size, SZ_1M))

static bool record_modules = true;
module_param(record_modules, bool, 0644);
MODULE_PARM_DESC(record_modules, "Tell perf's recordings of modules' text as it comes and goes");

static unsigned int max_module_kb = UINT_MAX;
module_param(max_module_kb, uint, 0644);
MODULE_PARM_DESC(max_module_kb, "KiB of a module's text, past which only its name is recorded");

/* Records go in batches, since the locks and the IPI would cost more than a small record itself. */
#define BATCH_RECORDS	32

#define TEXT_NAME_LEN	(MODULE_NAME_LEN + sizeof("[].init"))

/* A part lasts until the next one starts. */
struct part {
	unsigned int offset;
	const char *name;
};

/**
 * struct text - a module's text or init text, during one step
 * @entry: its entry in the journal
 * @parts: by address, with one more to end the last
 * @nr_parts: without that one
 * @deadline: when to stop waiting for readers
 * @name: "[module]", as perf calls it, or "[module].init"
 * @batch: records of one type that are still to be sent
 * @nr_batched: how many
 * @batched_bytes: the room that they need in a ring
 */
struct text {
	const struct poketrace_journal_entry *entry;
	struct part *parts;
	unsigned int nr_parts;
	unsigned long deadline;
	char name[TEXT_NAME_LEN];
	struct poketrace_record batch[BATCH_RECORDS];
	unsigned int nr_batched;
	unsigned int batched_bytes;
};

/*
 * A recording that is newer than the text has one map of all of it, from /proc/kcore. The KSYMBOLs
 * of the parts would spoil that, so it gets only the one that ends the text.
 */
static bool is_for(const struct text *text, const struct poketrace_record *record,
		   const struct poketrace_listener *listener)
{
	return record->type != POKETRACE_RECORD_SYMBOL ||
	       listener->first_serial < text->entry->serial;
}

/*
 * Does a recording lack room for the batch? With @give_up, such a recording is marked as stalled
 * instead. Nothing waits for a stalled one, so one stuck reader delays the loader only once.
 */
static bool must_wait(const struct text *text, bool give_up)
{
	struct poketrace_listener *listener;
	bool wait = false;

	poketrace_for_each_recording(listener, text->batch) {
		if (poketrace_ring_has_room(listener->event, text->batched_bytes))
			listener->stalled = false;
		else if (give_up)
			listener->stalled = true;
		else
			wait |= !listener->stalled;
	}
	return wait;
}

static bool try_to_tell(const struct text *text, bool give_up)
{
	bool has_bytes = text->batch->type == POKETRACE_RECORD_POKE;
	struct poketrace_listener *listener;

	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	if (must_wait(text, give_up))
		return false;

	/*
	 * Jump labels, kprobes and the engine can patch the module by now, each under one of these
	 * locks. Without them, the bytes that we copy could include a passing INT3, or a change
	 * whose own text-poke record comes later.
	 */
	if (has_bytes) {
		jump_label_lock();
		mutex_lock(&text_mutex);
	}
	poketrace_for_each_recording(listener, text->batch) {
		if (!listener->stalled && is_for(text, text->batch, listener))
			poketrace_deliver_all(text->batch, text->nr_batched, listener->event);
	}
	if (has_bytes) {
		mutex_unlock(&text_mutex);
		jump_label_unlock();
	}
	return true;
}

/* Sends the batch once every ring has room. perf's readers signal nothing, so this polls. */
static void send_batch(struct text *text)
{
	unsigned long deadline = jiffies + RECORD_PATIENCE;

	if (!text->nr_batched)
		return;
	if (time_after(deadline, text->deadline))
		deadline = text->deadline;
	while (!try_to_tell(text, time_after(jiffies, deadline) || fatal_signal_pending(current)))
		schedule_timeout_killable(1);
	text->nr_batched = 0;
	text->batched_bytes = 0;
	cond_resched();
}

/* A batch takes no more room than one piece, which fits in any ring that code fits in. */
static void tell_patiently(struct text *text, const struct poketrace_record *record)
{
	unsigned int bytes = POKETRACE_RECORD_OVERHEAD +
			     (record->name ? strlen(record->name) :
					     record->old_len + record->new_len);

	if (text->nr_batched == BATCH_RECORDS || text->batched_bytes + bytes > POKETRACE_PIECE ||
	    text->batch->type != record->type)
		send_batch(text);
	text->batch[text->nr_batched++] = *record;
	text->batched_bytes += bytes;
}

/*
 * The KSYMBOL of a whole text, and that of its first part, do not wait for room. They can use the
 * quarter of the ring that the others leave free, so a reader learns of the text even if it misses
 * the rest.
 */
static void tell_at_once(struct text *text, const struct poketrace_record *record)
{
	struct poketrace_listener *listener;

	send_batch(text);

	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	poketrace_for_each_recording(listener, record) {
		if (record->old_len || is_for(text, record, listener))
			poketrace_deliver(record, listener->event);
	}
}

static void tell_own_name(struct text *text, bool goes)
{
	const struct poketrace_record record =
		poketrace_map_symbol(text->entry->start, text->entry->size, text->name, goes);

	tell_at_once(text, &record);
}

static void tell_part_name(struct text *text, const struct part *part, bool goes)
{
	const struct poketrace_record record = poketrace_map_symbol(
		text->entry->start + part->offset, part[1].offset - part->offset, part->name, goes);

	if (part == text->parts && !goes)
		tell_at_once(text, &record);
	else
		tell_patiently(text, &record);
}

static void tell_bytes(struct text *text, unsigned int from, unsigned int to, bool goes)
{
	for (; from < to; from += POKETRACE_PIECE) {
		const struct poketrace_record piece =
			poketrace_piece(text->entry->start + from, to - from, goes);

		tell_patiently(text, &piece);
	}
}

/*
 * The padding before a function has a symbol too, which would double the number of records. And
 * perf drops a KSYMBOL whose name looks like an assembler's label.
 */
static bool starts_part(const struct text *text, const Elf_Sym *symbol, const char *name)
{
	return symbol->st_value - text->entry->start < text->entry->size &&
	       ELF_ST_TYPE(symbol->st_info) == STT_FUNC && *name && !strchr(".$", *name) &&
	       !strstarts(name, "L0") && !strstarts(name, "__pfx_") && !strstarts(name, "__cfi_");
}

/* A bitmap puts the parts in order several times faster than sort() does. */
static void cut_text(struct text *text, const struct mod_kallsyms *symbols)
{
	unsigned long *starts __free(kvfree) =
		kvzalloc(bitmap_size(text->entry->size), GFP_KERNEL | __GFP_NOFAIL);
	unsigned long offset;

	__set_bit(0, starts);
	for (Elf_Sym *each = symbols->symtab; each < symbols->symtab + symbols->num_symtab;
	     each++) {
		if (starts_part(text, each, symbols->strtab + each->st_name))
			__set_bit(each->st_value - text->entry->start, starts);
	}
	text->parts = kvmalloc_array(bitmap_weight(starts, text->entry->size) + 1,
				     sizeof(*text->parts), GFP_KERNEL | __GFP_NOFAIL);
	for_each_set_bit(offset, starts, text->entry->size)
		text->parts[text->nr_parts++] = (struct part) { offset, ".text" };
	text->parts[text->nr_parts].offset = text->entry->size;
}

static int compare_offset(const void *offset, const void *part)
{
	return (long)offset - ((const struct part *)part)->offset;
}

/* Every step has to cut the text in the same places, so this may not fail. */
static void find_parts(struct text *text, struct module *mod)
{
	/*
	 * Only the loader changes this pointer, and it is our caller. The table has the symbols of
	 * the init functions for as long as their text is in the journal.
	 */
	const struct mod_kallsyms *symbols = rcu_dereference_protected(mod->kallsyms, true);

	cut_text(text, symbols);
	/* Of several names for one address, the first in the table wins, as it does in kallsyms. */
	for (unsigned int i = symbols->num_symtab; i--;) {
		const Elf_Sym *symbol = &symbols->symtab[i];
		const char *name = symbols->strtab + symbol->st_name;
		struct part *part;

		if (!starts_part(text, symbol, name))
			continue;
		part = __inline_bsearch((void *)(symbol->st_value - text->entry->start),
					text->parts, text->nr_parts, sizeof(*part), compare_offset);
		part->name = name;
	}
}

static bool is_recorded(void)
{
	const struct poketrace_record any_poke = {};
	struct poketrace_listener *cursor = NULL;

	guard(mutex)(&poketrace_journal_lock);
	guard(migrate)();
	return READ_ONCE(record_modules) && poketrace_next_recording(&cursor, &any_poke);
}

/* If the text is too large, @step gets it with no parts. */
static void take_step(struct module *mod, enum mod_mem_type type,
		      void (*step)(struct text *text))
{
	const struct poketrace_journal_entry *entry =
		poketrace_foreign_at((unsigned long)mod->mem[type].base);
	struct text *text;

	if (!entry || !is_recorded())
		return;
	text = kzalloc_obj(*text, GFP_KERNEL | __GFP_NOFAIL);
	text->entry = entry;
	text->deadline = jiffies + STEP_PATIENCE(entry->size);
	snprintf(text->name, TEXT_NAME_LEN, "[%s]%s", mod->name, type == MOD_TEXT ? "" : ".init");
	if (DIV_ROUND_UP(entry->size, SZ_1K) <= READ_ONCE(max_module_kb))
		find_parts(text, mod);
	step(text);
	send_batch(text);
	kvfree(text->parts);
	kfree(text);
}

/* If the text's own KSYMBOL came first, perf would make one map of it, and misname the parts. */
static void tell_names(struct text *text)
{
	if (text->nr_parts)
		tell_part_name(text, text->parts, false);
	tell_own_name(text, false);
	for (unsigned int i = 1; i < text->nr_parts; i++)
		tell_part_name(text, &text->parts[i], false);
}

static void tell_first_bytes(struct text *text)
{
	for (unsigned int i = 0; i < text->nr_parts; i++)
		tell_bytes(text, text->parts[i].offset, text->parts[i + 1].offset, false);
}

/* Backwards, since perf keeps its maps in an array, and takes the last one out fastest. */
static void tell_end(struct text *text)
{
	if (text->nr_parts)
		tell_bytes(text, 0, text->entry->size, true);
	for (unsigned int i = text->nr_parts; i--;)
		tell_part_name(text, &text->parts[i], true);
	tell_own_name(text, true);
}

static void record_start(struct module *mod, enum mod_mem_type type, enum poketrace_code code)
{
	const struct module_memory *mem = &mod->mem[type];

	if (!mem->size)
		return;
	poketrace_foreign_add(code, (unsigned long)mem->base, mem->size, mod->name);
	take_step(mod, type, tell_names);
}

static void record_end(struct module *mod, enum mod_mem_type type)
{
	take_step(mod, type, tell_end);
	poketrace_foreign_remove((unsigned long)mod->mem[type].base);
}

void poketrace_record_module_start(struct module *mod)
{
	record_start(mod, MOD_TEXT, POKETRACE_CODE_MODULE);
	record_start(mod, MOD_INIT_TEXT, POKETRACE_CODE_MODULE_INIT);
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
		take_step(mod, MOD_TEXT, tell_first_bytes);
		take_step(mod, MOD_INIT_TEXT, tell_first_bytes);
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
