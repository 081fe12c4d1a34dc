// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that a persistent instance has kept from the last boot. They get a recorder that never
 * runs, so all the readers work on them as on any other. They go when Linux drops that boot's
 * events: as soon as the instance is used again.
 */
#include <linux/cpu.h>

#include "../api/gone_texts.h"
#include "last_boot.h"
#include "parts.h"
#include "range.h"
#include "salvage.h"

/**
 * struct poketrace_last_boot - the calls, and what is needed to name them
 * @flight: has the rings
 * @text: where that boot had _stext, or zero if it ran another build, whose names we do not have
 * @texts: its modules
 * @first_known_epoch: before this epoch, a call in a module cannot be named
 * @is_dropped: the rings are empty, and only the feed is still in use
 */
struct poketrace_last_boot {
	struct poketrace_flight flight;
	unsigned long text;
	struct poketrace_earlier_texts texts;
	u32 first_known_epoch;
	bool is_dropped;
};

static unsigned long vmlinux_bytes(void)
{
	return (unsigned long)_einittext - (unsigned long)_stext;
}

/* Returns an address that names, today, the code that was at @addr, or else one with no name. */
static unsigned long address_today(const struct poketrace_last_boot *boot, unsigned long addr,
				   u32 epoch)
{
	const struct poketrace_names *text, *found = NULL;

	if (boot->text && addr - boot->text < vmlinux_bytes())
		return addr - boot->text + (unsigned long)_stext;
	poketrace_for_each_names(text, boot->texts.first, boot->texts.bytes) {
		if (addr - text->start < text->size && text->epoch >= epoch &&
		    (!found || text->epoch < found->epoch))
			found = text;
	}
	if (!found || epoch < boot->first_known_epoch)
		return lower_32_bits(addr);
	return found->alias + addr - found->start;
}

/* Returns what an event has to hold, for Linux to print the right name. */
unsigned long poketrace_last_boot_address(const struct poketrace_last_boot *boot,
					  unsigned long addr, u32 epoch, enum poketrace_shift shift)
{
	const unsigned long today = address_today(boot, addr, epoch);
	struct trace_array *tr = boot->flight.tr;
	const unsigned long shifted = today - tr->text_delta;

	if (shift == POKETRACE_ALWAYS_SHIFTED ||
	    (shift == POKETRACE_ADJUSTED && trace_adjust_address(tr, shifted) == today))
		return shifted;
	return today;
}

static struct poketrace_last_boot *last_boot_of(const struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_to_read(tr);

	return flight ? flight->last_boot : NULL;
}

static void destroy(struct poketrace_last_boot *boot)
{
	poketrace_parts_destroy(&boot->flight);
	kvfree(boot->texts.first);
	kfree(boot);
}

/* Linux is about to stop shifting addresses, so the rest of an open file would get wrong names. */
static void empty_views(struct poketrace_flight *flight)
{
	struct poketrace_view *view, *next;

	list_for_each_entry_safe(view, next, &flight->views, link) {
		ring_buffer_reset(view->events.buffer);
		list_del_init(&view->link);
	}
}

/*
 * The tracing core calls this as it reuses @tr, and holds trace_types_lock. An open pipe reads the
 * feed, and can leave events of this boot there. The recorder then has to stay, though empty.
 */
void poketrace_flight_drop_last_boot(struct trace_array *tr)
{
	struct poketrace_last_boot *boot = last_boot_of(tr);
	struct poketrace_range *range = poketrace_range_found(tr);

	if (range && !poketrace_flight_of(tr))
		range->has_calls = false;
	if (boot && !boot->is_dropped) {
		poketrace_flight_clear(&tr->array_buffer, RING_BUFFER_ALL_CPUS);
		empty_views(&boot->flight);
		WRITE_ONCE(boot->is_dropped, true);
	}
	if (boot && !tr->trace_ref && ring_buffer_empty(boot->flight.feeds[POKETRACE_LIVE].buffer))
		poketrace_flight_free_last_boot(tr);
}

/* @tr has no pipe open, and is about to be emptied or removed. */
void poketrace_flight_free_last_boot(struct trace_array *tr)
{
	struct poketrace_last_boot *boot = last_boot_of(tr);

	lockdep_assert_held(&trace_types_lock);
	if (!boot)
		return;
	empty_views(&boot->flight);
	scoped_guard(mutex, &poketrace_flight_lock)
		list_del_rcu(&boot->flight.link);
	poketrace_remove_earlier_texts(&boot->texts);
	/* A dump to the console and a look-up in kallsyms take no lock but cannot be preempted. */
	synchronize_rcu();
	destroy(boot);
}

/* Linux 7.3 drops the last boot once its events have been read. This tells it of the calls. */
bool poketrace_flight_has_last_boot(struct trace_array *tr)
{
	int cpu;

	if (!last_boot_of(tr))
		return false;
	for_each_possible_cpu(cpu) {
		if (poketrace_flight_stat(tr, cpu, POKETRACE_STAT_ENTRIES))
			return true;
	}
	return false;
}

static void show_ending(struct seq_file *m, const struct poketrace_ending *ending)
{
	if (ending->kind != POKETRACE_ENDED_BY_CRASH)
		return;
	seq_printf(m, "crash %u %u %u %llu\n", ending->cpu, ending->pid, ending->epoch,
		   ending->time);
	for (int i = 0; i < min(ending->nr_open, POKETRACE_MOST_OPEN_CALLS); i++)
		seq_printf(m, "open %llx\n", ending->open[i]);
}

/* The file flight_last_boot: to a reader of raw rings, what flight_modules is for this boot. */
static int show(struct seq_file *m, void *unused)
{
	const struct poketrace_last_boot *boot;
	const struct poketrace_names *text;

	guard(mutex)(&poketrace_flight_lock);
	boot = last_boot_of(m->private);
	if (!boot || READ_ONCE(boot->is_dropped))
		return 0;
	seq_printf(m, "first_known_epoch %u\n", boot->first_known_epoch);
	if (boot->text)
		seq_printf(m, "%u %lx %lx %lx vmlinux\n", POKETRACE_EVERY_EPOCH, boot->text,
			   vmlinux_bytes(), (unsigned long)_stext);
	poketrace_for_each_names(text, boot->texts.first, boot->texts.bytes)
		poketrace_show_text(m, text);
	show_ending(m, &boot->flight.endings[POKETRACE_LIVE]);
	return 0;
}

static int open(struct inode *inode, struct file *file)
{
	int err = tracing_check_open_get_tr(inode->i_private);

	if (err)
		return err;
	err = single_open(file, show, inode->i_private);
	if (err)
		trace_array_put(inode->i_private);
	return err;
}

static int release(struct inode *inode, struct file *file)
{
	trace_array_put(inode->i_private);
	return single_release(inode, file);
}

const struct file_operations poketrace_last_boot_fops = {
	.open = open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = release,
};

static bool __init names_are_sound(const struct poketrace_kept_names *names, size_t room)
{
	const struct poketrace_names *text;

	if (names->bytes > room || names->hash != poketrace_hash_names(names))
		return false;
	poketrace_for_each_names(text, (const void *)names->texts, names->bytes) {
		size_t left = (void *)names->texts + names->bytes - (void *)text;

		if (!poketrace_names_are_sound(text, left))
			return false;
	}
	return true;
}

static int __init take_names(struct poketrace_last_boot *boot)
{
	const struct trace_array *tr = boot->flight.tr;
	const struct poketrace_kept_names *names = poketrace_range_names(tr);

	if (poketrace_range_is_of_this_build(boot->flight.range))
		boot->text = boot->flight.range->text;
	else
		pr_warn("poketrace: %s: the last boot ran another kernel, so its calls in vmlinux have no names\n",
			tr->name);
	if (!names_are_sound(names, poketrace_range_names_room(tr))) {
		pr_warn("poketrace: %s: the names of the last boot's modules are damaged\n",
			tr->name);
		return 0;
	}
	boot->first_known_epoch = names->first_known_epoch;
	boot->texts.bytes = names->bytes;
	boot->texts.first = kvmemdup(names->texts, names->bytes, GFP_KERNEL);
	return boot->texts.first ? 0 : -ENOMEM;
}

static int __init take_rings(struct poketrace_flight *flight)
{
	const unsigned int nr_cpus = flight->range->nr_cpus;
	struct poketrace_wreck wreck = {
		.nr_blocks = poketrace_range_nr_blocks(flight->tr, nr_cpus),
		.text = flight->range->text,
	};
	int cpu, err = poketrace_parts_create(flight);

	scoped_guard(cpus_read_lock) {
		guard(mutex)(&poketrace_flight_lock);
		err = err ?: poketrace_parts_fit(flight, POKETRACE_LIVE);
	}
	for_each_possible_cpu(cpu) {
		if (err || cpu >= nr_cpus)
			break;
		wreck.cpu = cpu;
		wreck.blocks = poketrace_range_blocks(flight->tr, nr_cpus, cpu);
		err = poketrace_salvage(&wreck, per_cpu_ptr(flight->parts, cpu));
	}
	if (wreck.nr_damaged)
		pr_warn("poketrace: %s: %lu blocks of the last boot's calls are damaged, and are left out\n",
			flight->tr->name, wreck.nr_damaged);
	if (nr_cpus > nr_cpu_ids)
		pr_warn("poketrace: %s: the last boot had %u CPUs, and only %u of them can be read\n",
			flight->tr->name, nr_cpus, nr_cpu_ids);
	return err;
}

static int __init take_last_boot(struct trace_array *tr, struct poketrace_range *range)
{
	struct poketrace_last_boot *boot = kzalloc_obj(*boot);
	int err;

	if (!boot)
		return -ENOMEM;
	boot->flight.tr = tr;
	boot->flight.range = range;
	boot->flight.last_boot = boot;
	boot->flight.endings[POKETRACE_LIVE] = range->ending;
	INIT_LIST_HEAD(&boot->flight.views);
	init_rwsem(&boot->flight.feeding);
	err = take_rings(&boot->flight) ?: take_names(boot);
	if (err) {
		destroy(boot);
		return err;
	}
	poketrace_add_earlier_texts(&boot->texts);
	guard(mutex)(&poketrace_flight_lock);
	list_add_rcu(&boot->flight.link, &poketrace_last_boots);
	return 0;
}

static int __init find_last_boots(void)
{
	struct trace_array *tr;

	guard(mutex)(&trace_types_lock);
	list_for_each_entry(tr, &ftrace_trace_arrays, list) {
		struct poketrace_range *range = poketrace_range_found(tr);

		if (range && range->has_calls && take_last_boot(tr, range))
			pr_warn("poketrace: %s: no memory for the last boot's calls\n", tr->name);
	}
	return 0;
}
core_initcall(find_last_boots);
