// SPDX-License-Identifier: GPL-2.0
/*
 * Gets perf to keep a separate map for each piece of code that is older than a recording.
 *
 * Left alone, perf makes one map from /proc/kcore over all such code and the free memory between.
 * The KSYMBOL of new code in that range then puts its name at the start of the map. The first
 * KSYMBOL that unregisters removes the whole map, and with it the code of every older module.
 *
 * perf makes that map when it first needs vmlinux, and leaves out the ranges of the BPF programs
 * that it knows by then. So a recording starts with these records:
 *
 *	a placeholder, named like a BPF program, over each gap between two pieces of code
 *	a text poke in vmlinux that changes nothing, for which perf makes its maps
 *	the end of each placeholder
 *
 *	code	 [module]        [BPF]  [module][module]
 *	before	 [-------------- one map ---------------]
 *	after	 [------]        [---]  [-----] [------]
 */
#include <linux/jump_label.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/memory.h>
#include <linux/module.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>
#include <asm/sections.h>

#include "../code/journal.h"
#include "maps.h"

#define PLACEHOLDER	"bpf_prog_placeholder"

/* Upper bounds on a placeholder's KSYMBOL and on an MMAP, if the sample id has every field. */
#define SYMBOL_BYTES	96
#define MAP_BYTES	152

/* Where Linux allocates code. */
#ifdef MODULES_VADDR
#define AREA_START	MODULES_VADDR
#define AREA_END	MODULES_END
#else
#define AREA_START	VMALLOC_START
#define AREA_END	VMALLOC_END
#endif

/* A KSYMBOL's length has 32 bits. */
#define LONGEST_GAP	SZ_2G

/* Code that is to keep its map from kcore. @entry is NULL for a page of kprobes. */
struct piece {
	unsigned long start;
	unsigned long end;
	const struct poketrace_journal_entry *entry;
};

struct layout {
	struct perf_event *event;
	struct piece *pieces;
	unsigned int nr;
};

static bool is_of(const struct piece *piece, enum poketrace_code code)
{
	return piece->entry && piece->entry->code == code;
}

static void tell_placeholder(const struct layout *layout, unsigned long start, unsigned int size,
			     bool goes)
{
	const struct poketrace_record record = poketrace_map_symbol(start, size, PLACEHOLDER, goes);

	poketrace_deliver(&record, layout->event);
}

/*
 * perf has already guessed maps for the modules and for BPF's images, and those reach too far. A
 * placeholder that started inside one would get no map of its own.
 */
static void remove_guessed_maps(const struct layout *layout)
{
	for (struct piece *piece = layout->pieces; piece < layout->pieces + layout->nr; piece++) {
		if (is_of(piece, POKETRACE_CODE_MODULE) || is_of(piece, POKETRACE_CODE_BPF_IMAGE))
			tell_placeholder(layout, piece->start, 1, true);
	}
}

/* Without kcore, perf needs maps for that code again. With kcore, it drops these. */
static void restore_maps(const struct layout *layout, struct poketrace_listener *listener)
{
	char name[MODULE_NAME_LEN + 2];

	for (struct piece *piece = layout->pieces; piece < layout->pieces + layout->nr; piece++) {
		const struct poketrace_record record = {
			.type = POKETRACE_RECORD_MAP,
			.addr = piece->start,
			.new_len = piece->end - piece->start,
			.name = name,
		};

		if (is_of(piece, POKETRACE_CODE_BPF_IMAGE)) {
			poketrace_make_writable_map(piece->entry, record.new_len, listener);
			listener->has_image_maps = true;
		}
		if (!is_of(piece, POKETRACE_CODE_MODULE))
			continue;
		snprintf(name, sizeof(name), "[%s]", piece->entry->name);
		poketrace_deliver(&record, layout->event);
	}
}

static void tell_gap(const struct layout *layout, unsigned long start, unsigned long end, bool goes)
{
	for (unsigned long size; start < end; start += size) {
		size = min(end - start, LONGEST_GAP);
		tell_placeholder(layout, start, size, goes);
	}
}

/* Before the first piece and after the last, the gap is as far as new code is likely to be. */
static void tell_gaps(const struct layout *layout, bool goes)
{
	unsigned long start = layout->nr ? layout->pieces->start : AREA_START;

	start -= min(start - AREA_START, LONGEST_GAP);
	for (struct piece *piece = layout->pieces; piece < layout->pieces + layout->nr; piece++) {
		tell_gap(layout, start, piece->start, goes);
		start = piece->end;
	}
	tell_gap(layout, start, start + min(AREA_END - start, LONGEST_GAP), goes);
}

static void have_perf_make_maps(struct perf_event *event)
{
	const struct poketrace_record record = {
		.addr = (unsigned long)_stext,
		.old_bytes = _stext,
		.new_bytes = _stext,
		.old_len = 1,
		.new_len = 1,
	};

	poketrace_deliver(&record, event);
}

static int by_start(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

/*
 * Two pieces that touch would share a map, so the first gives up its last byte. perf reads an
 * instruction through the map of its first byte, and so does not miss that.
 */
static void put_in_order(struct layout *layout)
{
	sort(layout->pieces, layout->nr, sizeof(*layout->pieces), by_start, NULL);
	for (unsigned int i = 1; i < layout->nr; i++)
		layout->pieces[i - 1].end =
			min(layout->pieces[i - 1].end, layout->pieces[i].start - 1);
}

/*
 * Lists the pieces, and returns whether their records fit in @room. Code that the journal announces
 * can do without a map from kcore, so with @only_unannounced it is left out.
 */
static bool list_pieces(struct layout *layout, long room, bool only_unannounced)
{
	const struct poketrace_journal_entry *entry;
	char type, name[KSYM_NAME_LEN];
	unsigned long page;

	layout->nr = 0;
	list_for_each_entry(entry, &poketrace_journal, link) {
		bool is_module = entry->code == POKETRACE_CODE_MODULE;

		if (only_unannounced && !is_module && entry->code != POKETRACE_CODE_MODULE_INIT)
			continue;
		room -= 2 * SYMBOL_BYTES;
		if (is_module)
			room -= SYMBOL_BYTES + MAP_BYTES;
		else if (entry->code == POKETRACE_CODE_BPF_IMAGE)
			room -= 3 * SYMBOL_BYTES + 2 * strlen(entry->name);
		if (room < 0)
			return false;
		layout->pieces[layout->nr++] =
			(struct piece) { entry->start, entry->start + entry->size, entry };
	}
	for (unsigned int i = 0; !kprobe_get_kallsym(i, &page, &type, name); i++) {
		room -= 2 * SYMBOL_BYTES;
		if (room < 0)
			return false;
		layout->pieces[layout->nr++] = (struct piece) { page, page + PAGE_SIZE };
	}
	return room >= 0;
}

void poketrace_separate_maps(struct poketrace_listener *listener)
{
	struct perf_event *event = listener->event;
	/* If only some of the records arrived, perf would be worse off than with none. */
	long room = poketrace_ring_room(event) - 8 * SYMBOL_BYTES;
	struct piece *pieces __free(kvfree) =
		kvmalloc_array(max(room, 0) / (2 * SYMBOL_BYTES), sizeof(*pieces), GFP_KERNEL);
	struct layout layout = { event, pieces };
	bool fits = pieces &&
		    (list_pieces(&layout, room, false) || list_pieces(&layout, room, true));

	lockdep_assert_held(&poketrace_journal_lock);
	/* Another task's text poke would have perf make its maps too early. */
	jump_label_lock();
	mutex_lock(&text_mutex);
	if (fits) {
		put_in_order(&layout);
		remove_guessed_maps(&layout);
		tell_gaps(&layout, false);
		restore_maps(&layout, listener);
	}
	have_perf_make_maps(event);
	if (fits)
		tell_gaps(&layout, true);
	mutex_unlock(&text_mutex);
	jump_label_unlock();
}
