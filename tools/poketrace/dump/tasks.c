// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that spins with interrupts on fills its ring with timer ticks, and a task that waits for a
 * mutex made its last call long ago. But each call that has not returned still has its frame on its
 * task's ret_stack.
 */
#include "tasks.h"

/* No ret_stack is larger than a page. */
#define MOST_WORDS	(65536 / sizeof(uint64_t))
#define NAME_BYTES	16

/* @sites gets the innermost call first. */
static void read_open_calls(const struct dump *dump, uint64_t mark, uint64_t task, GArray *sites)
{
	const struct poketrace_anchor *anchor = &dump->anchor;
	const size_t function_at = anchor->at.frame_function / sizeof(uint64_t);
	const uint64_t stack = read_word(dump, task + anchor->at.task_ret_stack);
	size_t top = read_int(dump, task + anchor->at.task_ret_top);
	g_autofree uint64_t *words =
		top <= MOST_WORDS ? copy_memory(dump, stack, top * sizeof(*words)) : NULL;

	for (; words && top; top -= MIN(top, 1 + (words[top - 1] & anchor->mark_offset & 0xffff))) {
		uint64_t site;

		if ((words[top - 1] & ~anchor->mark_flags) != mark || !function_at ||
		    top < function_at)
			continue;
		site = words[top - function_at] - anchor->site_bytes;
		g_array_append_val(sites, site);
	}
}

void add_task(StoredSnapshot *snapshot, const struct dump *dump, uint64_t mark, uint64_t address,
	      unsigned int cpu)
{
	g_autoptr(GArray) sites = g_array_new(false, false, sizeof(uint64_t));
	const struct poketrace_anchor *anchor = &dump->anchor;
	StoredTask *task;

	read_open_calls(dump, mark, address, sites);
	if (!sites->len)
		return;
	task = add_message(snapshot, tasks, stored_task__init);
	task->pid = read_int(dump, address + anchor->at.task_pid);
	task->cpu = cpu;
	task->name.data = (void *)read_string(dump, address + anchor->at.task_name, NAME_BYTES);
	task->name.len = strlen((char *)task->name.data);
	task->is_blocked = (read_int(dump, address + anchor->at.task_state) &
			    anchor->blocked_mask) == anchor->blocked_state;
	task->epoch = read_int(dump, anchor->text_epoch);
	task->open_calls = g_new(uint64_t, sites->len);
	for (size_t i = sites->len; i--;)
		task->open_calls[task->n_open_calls++] = g_array_index(sites, uint64_t, i);
}

void add_tasks(StoredSnapshot *snapshot, const struct dump *dump, uint64_t mark)
{
	g_autoptr(GArray) processes = read_list(dump, dump->anchor.tasks);
	const struct poketrace_fields *at = &dump->anchor.at;

	for (size_t i = 0; i < processes->len; i++) {
		const uint64_t leader = g_array_index(processes, uint64_t, i) - at->task_tasks;
		const uint64_t signal = read_word(dump, leader + at->task_signal);
		g_autoptr(GArray) threads = read_list(dump, signal + at->signal_threads);

		for (size_t j = 0; j < threads->len; j++)
			add_task(snapshot, dump, mark,
				 g_array_index(threads, uint64_t, j) - at->task_thread_node, 0);
	}
}

/* A dump has registers in the order of the CPUs. If it lacks some, it does not say whose. */
void add_places(StoredSnapshot *snapshot, const struct dump *dump)
{
	const struct poketrace_anchor *anchor = &dump->anchor;
	uint64_t address;

	for (unsigned int cpu = 0; cpu < anchor->nr_cpus; cpu++) {
		StoredPlace *place;

		if (!(read_int(dump, anchor->present_cpus + cpu / 32 * 4) >> cpu % 32 & 1))
			continue;
		if (!read_place(dump->file, snapshot->n_places, &address)) {
			snapshot->n_places = 0;
			return;
		}
		place = add_message(snapshot, places, stored_place__init);
		place->cpu = cpu;
		place->address = address;
	}
}
