/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_RECORD_H
#define _POKETRACE_RECORD_H

#include <linux/minmax.h>
#include <linux/types.h>
#include <uapi/linux/perf_event.h>

struct perf_event;

/* The name that tools know from stock ftrace. */
#define POKETRACE_SYMBOL	"ftrace_trampoline"

/*
 * The lengths in a text-poke record have 16 bits, and perf's ring may be small. So longer code is
 * sent in pieces of this size.
 */
#define POKETRACE_PIECE		4096U

/* An upper bound on a KSYMBOL without its name, and on a text poke without its bytes. */
#define POKETRACE_RECORD_OVERHEAD	80

enum poketrace_record_type {
	POKETRACE_RECORD_POKE,
	POKETRACE_RECORD_SYMBOL,
	/* An MMAP record, which gives perf back its map of a module; see perf/maps.c. */
	POKETRACE_RECORD_MAP,
};

/**
 * struct poketrace_record - a perf record about some code, before it is written
 * @type: a text poke, a KSYMBOL or an MMAP
 * @addr: where the code starts
 * @old_bytes: for a text poke: the code before the change
 * @new_bytes: for a text poke: the code after it
 * @old_len: the length of code that changes or goes
 * @new_len: the length of code that changes or comes
 * @name: for a KSYMBOL or an MMAP
 * @symbol_type: for a KSYMBOL: a PERF_RECORD_KSYMBOL_TYPE_*
 * @for_decoders: only listeners that ask for text pokes get it, and only one of each recording
 */
struct poketrace_record {
	enum poketrace_record_type type;
	unsigned long addr;
	const void *old_bytes;
	const void *new_bytes;
	unsigned int old_len;
	unsigned int new_len;
	const char *name;
	u16 symbol_type;
	bool for_decoders;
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

/*
 * Returns a KSYMBOL for decoders. Only for this type of KSYMBOL does perf make a map that takes its
 * bytes from text pokes.
 */
static inline struct poketrace_record poketrace_map_symbol(unsigned long addr, unsigned int size,
							   const char *name, bool goes)
{
	return (struct poketrace_record) {
		.type = POKETRACE_RECORD_SYMBOL,
		.addr = addr,
		.old_len = goes ? size : 0,
		.new_len = goes ? 0 : size,
		.name = name,
		.symbol_type = PERF_RECORD_KSYMBOL_TYPE_OOL,
		.for_decoders = true,
	};
}

void poketrace_emit(const struct poketrace_record *record, struct perf_event *event);
void poketrace_deliver_all(const struct poketrace_record *records, unsigned int nr,
			   struct perf_event *event);

static inline void poketrace_deliver(const struct poketrace_record *record,
				     struct perf_event *event)
{
	poketrace_deliver_all(record, 1, event);
}

bool poketrace_event_asks_for(const struct perf_event *event,
			      const struct poketrace_record *record);
bool poketrace_event_is_local(const struct perf_event *event);
const void *poketrace_ring_in_use(const struct perf_event *event);
bool poketrace_ring_has_room(struct perf_event *event, unsigned int bytes);
unsigned long poketrace_ring_room(struct perf_event *event);

#endif /* _POKETRACE_RECORD_H */
