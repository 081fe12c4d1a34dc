/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RECORD_H
#define _POKETRACE_RECORD_H

#include <linux/bits.h>
#include <linux/minmax.h>
#include <linux/types.h>

struct perf_event;

/* The name that tools know from stock ftrace. */
#define POKETRACE_SYMBOL	"ftrace_trampoline"

/*
 * The lengths in a text-poke record have 16 bits, and perf's ring may be small. So longer code is
 * sent in pieces of this size.
 */
#define POKETRACE_PIECE		4096U

enum poketrace_record_type {
	POKETRACE_RECORD_POKE,
	POKETRACE_RECORD_SYMBOL,
	/* A text poke at address zero that names a module's code; see records.rst. */
	POKETRACE_RECORD_LABEL,
};

/* What a label names. User space relies on these values, and on the flags'. */
enum poketrace_label_kind {
	POKETRACE_LABEL_TEXT = 1,
	POKETRACE_LABEL_INIT_TEXT = 2,
	POKETRACE_LABEL_FUNCTION = 3,
};

#define POKETRACE_LABEL_ENDS		BIT(0)
#define POKETRACE_LABEL_TOO_LARGE	BIT(1)

/**
 * struct poketrace_record - a perf record about some code, before it is written
 * @type: a text poke, a KSYMBOL or a label
 * @addr: where the code starts
 * @old_bytes: for a text poke: the code before the change
 * @new_bytes: for a text poke: the code after it
 * @old_len: the length of code that changes or goes
 * @new_len: the length of code that changes or comes
 * @name: for a symbol or a label
 * @kind: a symbol's PERF_RECORD_KSYMBOL_TYPE_*, or a label's POKETRACE_LABEL_*
 * @too_large: for a label: the text is over max_module_kb, so its bytes are not sent
 */
struct poketrace_record {
	enum poketrace_record_type type;
	unsigned long addr;
	const void *old_bytes;
	const void *new_bytes;
	unsigned int old_len;
	unsigned int new_len;
	const char *name;
	u16 kind;
	bool too_large;
};

/*
 * Returns a text poke for the first piece of the @left bytes at @addr. They are its new bytes if
 * the code is coming, and its old bytes if the code @goes.
 */
static inline struct poketrace_record poketrace_piece(unsigned long addr, unsigned int left,
						      bool goes)
{
	unsigned int len = min(left, POKETRACE_PIECE);

	return (struct poketrace_record) {
		.addr = addr,
		.old_bytes = (const void *)addr,
		.new_bytes = (const void *)addr,
		.old_len = goes ? len : 0,
		.new_len = goes ? 0 : len,
	};
}

void poketrace_emit(const struct poketrace_record *record, struct perf_event *event);
void poketrace_deliver(const struct poketrace_record *record, struct perf_event *event);

bool poketrace_event_asks_for(const struct perf_event *event,
			      const struct poketrace_record *record);
bool poketrace_event_is_local(const struct perf_event *event);
const void *poketrace_ring_in_use(const struct perf_event *event);
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes);

#endif /* _POKETRACE_RECORD_H */
