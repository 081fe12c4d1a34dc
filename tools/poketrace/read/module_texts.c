// SPDX-License-Identifier: GPL-2.0
#include "module_texts.h"

static bool overlaps(const struct event *label, uint64_t addr, uint64_t size)
{
	return addr < label->addr + label->size && label->addr < addr + size;
}

static gboolean came_after(void *key, void *label, void *end)
{
	return overlaps(label, ((struct event *)end)->addr, ((struct event *)end)->size);
}

/*
 * In a recording with labels, the loader patches a module's text before that is named. Going
 * backwards, a task's pokes in a text that it is about to load are the loader's, until other text
 * there ends.
 */
static void find_loaders_pokes(GArray *events, enum event_type type)
{
	g_autoptr(GHashTable) loading = g_hash_table_new(NULL, NULL);

	for (size_t i = events->len; i--;) {
		struct event *event = &g_array_index(events, struct event, i), *label;
		void *task = GUINT_TO_POINTER(event->tid);

		if (is_module_text(event) && event->ends) {
			g_hash_table_foreach_remove(loading, came_after, event);
		} else if (event->type == type) {
			g_hash_table_insert(loading, task, event);
		} else if (event->type == EVENT_POKE && event->old_len && event->new_len) {
			label = g_hash_table_lookup(loading, task);
			if (label && overlaps(label, event->addr, 1))
				event->loads = label - (struct event *)events->data + 1;
		}
	}
}

/* Events whose code overlaps are equal. */
static int by_range(const void *a, const void *b)
{
	const struct event *left = a, *right = b;

	return (left->addr >= right->addr + right->size) - (left->addr + left->size <= right->addr);
}

/* The name of the KSYMBOL is "[module]" or "[module].init". */
static void turn_into_text(GStringChunk *strings, struct event *event)
{
	g_autofree char *module = g_strndup(event->name + 1, strcspn(event->name + 1, "]"));

	event->type = g_str_has_suffix(event->name, "].init") ? EVENT_INIT_TEXT : EVENT_TEXT;
	event->name = g_string_chunk_insert_const(strings, module);
}

/* For perf's sake the first function comes before its text. Returns the text's new place. */
static struct event *put_text_first(struct event *function, struct event *text)
{
	struct event moved = *function;

	*function = *text;
	*text = moved;
	text->time = function->time;
	text->type = EVENT_FUNCTION;
	function->time = moved.time;
	return function;
}

static void sort_out_symbols(GArray *events, GStringChunk *strings)
{
	/* The last KSYMBOL at each address that is in no text, unless that has ended. */
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
	g_autoptr(GTree) texts = g_tree_new(by_range);

	for (size_t i = 0; i < events->len; i++) {
		struct event *event = &g_array_index(events, struct event, i), *first;
		void *addr = GSIZE_TO_POINTER(event->addr);

		if (event->type != EVENT_SYMBOL)
			continue;
		if (*event->name != '[') {
			if (g_tree_lookup(texts, event))
				event->type = EVENT_FUNCTION;
			else
				g_hash_table_insert(named, addr, event->ends ? NULL : event);
			continue;
		}
		turn_into_text(strings, event);
		while (g_tree_remove(texts, event))
			;
		first = g_hash_table_lookup(named, addr);
		g_hash_table_remove(named, addr);
		if (event->ends)
			continue;
		event->too_large = !first;
		event = first ? put_text_first(first, event) : event;
		g_tree_insert(texts, event, event);
	}
}

void find_module_texts(GArray *events, GStringChunk *strings)
{
	find_loaders_pokes(events, EVENT_TEXT);
	find_loaders_pokes(events, EVENT_INIT_TEXT);
	sort_out_symbols(events, strings);
}
