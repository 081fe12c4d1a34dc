/* SPDX-License-Identifier: GPL-2.0 */
/* A perf record that concerns kernel text, once it is parsed. */
#ifndef _POKETRACE_TOOL_EVENT_H
#define _POKETRACE_TOOL_EVENT_H

#include <stdbool.h>
#include <stdint.h>

enum event_type {
	EVENT_POKE,
	/* KSYMBOL */
	EVENT_SYMBOL,
	/* KSYMBOLs or labels of a module. Those of functions follow that of their text. */
	EVENT_TEXT,
	EVENT_INIT_TEXT,
	EVENT_FUNCTION,
	/* What perf found as it began: the kernel's text, or a module's. */
	EVENT_MAP,
	EVENT_COMM,
	EVENT_FORK,
	EVENT_LOST,
};

/**
 * struct event - one record
 * @time: zero if perf made it up to describe the start
 * @addr: for EVENT_FORK the parent, and for EVENT_LOST how many records
 * @bytes: of a poke: the old ones, and then the new
 * @name: of anything else that has one
 * @size: of code that has a name
 * @tid: the task
 * @loads: for a poke by the module loader, the index of its text's label plus one
 * @old_len: of a poke
 * @new_len: of a poke
 * @type: an enum event_type
 * @ends: code that has a name goes
 * @too_large: a module's text that comes without bytes
 */
struct event {
	uint64_t time;
	uint64_t addr;
	union {
		const uint8_t *bytes;
		const char *name;
	};
	union {
		uint32_t size;
		uint32_t loads;
	};
	uint32_t tid;
	uint16_t old_len;
	uint16_t new_len;
	uint8_t type;
	bool ends;
	bool too_large;
};

static inline bool is_module_text(const struct event *event)
{
	return event->type == EVENT_TEXT || event->type == EVENT_INIT_TEXT;
}

#endif /* _POKETRACE_TOOL_EVENT_H */
