// SPDX-License-Identifier: GPL-2.0
/* Patterns that wait for a module, kept as the lines that a user would write. */
#include <linux/module.h>
#include <linux/slab.h>

#include "deferred.h"
#include "match.h"
#include "symbol.h"

#define SEPARATOR	":mod:"

struct line {
	const char *start;
	const char *module;
	const char *next;
};

static bool split_line(const char *text, struct line *line)
{
	if (!text || !*text)
		return false;
	line->start = text;
	line->module = strchr(text, ':') + strlen(SEPARATOR);
	line->next = strchr(text, '\n') + 1;
	return true;
}

static size_t function_len(const struct line *line)
{
	return line->module - strlen(SEPARATOR) - line->start;
}

static bool span_is(const char *span, size_t len, const char *string)
{
	return strlen(string) == len && !memcmp(span, string, len);
}

static bool is_for_module(const struct line *line, const char *module)
{
	return span_is(line->module, line->next - 1 - line->module, module);
}

/* Afterwards @line->next is the line that followed. */
static void delete_line(struct poketrace_draft *draft, struct line *line)
{
	memmove(draft->deferred + (line->start - draft->deferred), line->next,
		strlen(line->next) + 1);
	line->next = line->start;
}

static int withdraw(struct poketrace_draft *draft, const char *function, const char *module)
{
	struct line line = { .next = draft->deferred };
	int err = -EINVAL;

	while (split_line(line.next, &line)) {
		if (!is_for_module(&line, module))
			continue;
		if (!strcmp(function, "*") || span_is(line.start, function_len(&line), function)) {
			delete_line(draft, &line);
			err = 0;
		}
	}
	return err;
}

static bool module_is_loaded(const char *name)
{
#ifdef CONFIG_MODULES
	struct module *mod;

	guard(preempt)();
	mod = find_module(name);
	return mod && mod->state == MODULE_STATE_LIVE;
#else
	return false;
#endif
}

/* For a pattern that matched nothing. With a leading '!', takes one back. */
int poketrace_defer(struct poketrace_draft *draft, const char *function, const char *module)
{
	char *longer;

	if (*function == '!')
		return withdraw(draft, function[1] ? function + 1 : "*", module);
	if (module_is_loaded(module))
		return -EINVAL;

	longer = kasprintf(GFP_KERNEL, "%s%s" SEPARATOR "%s\n", draft->deferred ?: "",
			   *function ? function : "*", module);
	if (!longer)
		return -ENOMEM;
	if (strlen(longer) > POKETRACE_MAX_DEFERRED) {
		kfree(longer);
		return -ENOSPC;
	}
	kfree(draft->deferred);
	draft->deferred = longer;
	return 0;
}

static int resolve_line(struct poketrace_draft *draft, const struct line *line,
			const char *module)
{
	char *function __free(kfree) = kmemdup_nul(line->start, function_len(line), GFP_KERNEL);
	struct poketrace_ips changed = {};
	int err;

	if (!function)
		return -ENOMEM;
	err = poketrace_draft_edit(draft, function, module, &changed);
	poketrace_ips_free(&changed);
	if (err != -EINVAL)
		return err;
	/* The module has no such function. That must not mean all functions. */
	draft->bereft |= !draft->sites.nr;
	return 0;
}

/* Turns the patterns for modules that are now loaded into sites. */
int poketrace_resolve_deferred(struct poketrace_draft *draft)
{
	struct poketrace_text *text;

	lockdep_assert_held(&ftrace_lock);
	if (!draft->deferred)
		return 0;

	poketrace_for_each_text(text) {
		const char *module = poketrace_text_module(text);
		struct line line = { .next = draft->deferred };

		while (module && split_line(line.next, &line)) {
			int err;

			if (!is_for_module(&line, module))
				continue;
			err = resolve_line(draft, &line, module);
			if (err)
				return err;
			delete_line(draft, &line);
		}
	}
	return 0;
}

bool poketrace_waits_for(const struct poketrace_filter *filter, const char *module)
{
	struct line line = { .next = filter->deferred };

	while (split_line(line.next, &line)) {
		if (is_for_module(&line, module))
			return true;
	}
	return false;
}
