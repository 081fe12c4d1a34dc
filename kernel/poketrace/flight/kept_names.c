// SPDX-License-Identifier: GPL-2.0
/*
 * The next boot may never load the module in which this one hangs. So a recorder in a persistent
 * instance keeps the names of each module beside its rings, from the moment that the module comes.
 * poketrace_flight_lock covers those names.
 */
#include "module/internal.h"

#include "../api/gone_texts.h"
#include "kept_names.h"
#include "range.h"

#define for_each_kept_text(text, names) \
	poketrace_for_each_names(text, (void *)(names)->texts, (names)->bytes)

/* Calls at its addresses could be put down to a later module, so they are to have no names. */
static void note_missing_text(struct poketrace_kept_names *names, u32 last_epoch)
{
	names->first_known_epoch = max(names->first_known_epoch, last_epoch + 1);
}

/* That is the one that went first, or if all are still there, the one that came first. */
static void drop_oldest(struct poketrace_kept_names *names)
{
	struct poketrace_names *text, *oldest = (void *)names->texts;
	size_t bytes;

	for_each_kept_text(text, names) {
		if (text->epoch < oldest->epoch)
			oldest = text;
	}
	if (oldest->epoch != POKETRACE_EVERY_EPOCH)
		note_missing_text(names, oldest->epoch);
	bytes = oldest->bytes;
	names->bytes -= bytes;
	memmove(oldest, (void *)oldest + bytes,
		(void *)names->texts + names->bytes - (void *)oldest);
}

static void text_comes(struct trace_array *tr, struct module *mod, enum mod_mem_type type)
{
	const size_t room = poketrace_range_names_room(tr), bytes = poketrace_text_bytes(mod, type);
	struct poketrace_kept_names *names = poketrace_range_names(tr);

	if (!mod->mem[type].size || bytes > room)
		return;
	while (bytes > room - names->bytes)
		drop_oldest(names);
	poketrace_copy_text(memset((void *)names->texts + names->bytes, 0, bytes), mod, type);
	names->bytes += bytes;
}

static void text_goes(struct trace_array *tr, struct module *mod, enum mod_mem_type type)
{
	struct poketrace_kept_names *names = poketrace_range_names(tr);
	const u32 epoch = READ_ONCE(poketrace_text_epoch);
	struct poketrace_names *text;
	bool is_kept = false;

	if (!mod->mem[type].size)
		return;
	for_each_kept_text(text, names) {
		if (text->start != (unsigned long)mod->mem[type].base ||
		    text->epoch != POKETRACE_EVERY_EPOCH)
			continue;
		text->epoch = epoch;
		is_kept = true;
	}
	if (!is_kept)
		note_missing_text(names, epoch);
}

static void seal(struct trace_array *tr)
{
	poketrace_range_names(tr)->hash = poketrace_hash_names(poketrace_range_names(tr));
}

/* @flight has its slot already, so the notifier sees to whatever comes or goes from now on. */
void poketrace_keep_loaded_names(struct poketrace_flight *flight)
{
	struct module *mod;

	guard(mutex)(&module_mutex);
	guard(mutex)(&poketrace_flight_lock);
	list_for_each_entry_reverse(mod, &modules, list) {
		const enum module_state state = READ_ONCE(mod->state);

		if (state == MODULE_STATE_COMING)
			text_comes(flight->tr, mod, MOD_INIT_TEXT);
		if (state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE)
			text_comes(flight->tr, mod, MOD_TEXT);
	}
	seal(flight->tr);
}

static int module_changes(struct notifier_block *block, unsigned long state, void *mod)
{
	struct poketrace_flight *flight;

	guard(mutex)(&poketrace_flight_lock);
	poketrace_for_each_flight(flight) {
		if (!flight->range)
			continue;
		if (state == MODULE_STATE_COMING) {
			text_comes(flight->tr, mod, MOD_INIT_TEXT);
			text_comes(flight->tr, mod, MOD_TEXT);
		} else {
			text_goes(flight->tr, mod, MOD_INIT_TEXT);
		}
		if (state == MODULE_STATE_GOING)
			text_goes(flight->tr, mod, MOD_TEXT);
		seal(flight->tr);
	}
	return NOTIFY_OK;
}

static int __init watch_modules(void)
{
	/* This has to read the epoch before the notifier of api/gone_texts.c ends it. */
	static struct notifier_block watcher = { .notifier_call = module_changes, .priority = 1 };

	return register_module_notifier(&watcher);
}
core_initcall(watch_modules);
