// SPDX-License-Identifier: GPL-2.0
/* Fills in the anchor, by which the rings are found in a dump. See <linux/poketrace_dump.h>. */
#include <linux/io.h>
#include <linux/memblock.h>
#include <linux/pgtable.h>
#include <linux/utsname.h>
#include <linux/vmcore_info.h>

#include "kallsyms_internal.h"
#ifdef CONFIG_MODULES
#include "module/internal.h"
#endif

#include "../api/gone_texts.h"
#include "flight.h"

/* Linux 6.12 has another style, and its compat/ defines these. */
#ifndef POKETRACE_KALLSYMS_STYLE
#define POKETRACE_KALLSYMS_STYLE	POKETRACE_KALLSYMS_FROM_ENTRY
#define POKETRACE_KALLSYMS_BASE		0
#endif

static_assert(sizeof(struct poketrace_anchor) <= PAGE_SIZE);

static phys_addr_t anchor_address __ro_after_init;

/* Only the boot allocator can be asked for a page at such an address. */
void __init poketrace_reserve_anchor(void)
{
	anchor_address = memblock_phys_alloc_range(PAGE_SIZE, POKETRACE_ANCHOR_STEP, 0,
						   POKETRACE_ANCHOR_LIMIT) ?:
			 memblock_phys_alloc(PAGE_SIZE, PAGE_SIZE);
	/* The boot before this one tends to have had the same page. */
	if (anchor_address)
		memset(phys_to_virt(anchor_address), 0, PAGE_SIZE);
}

#ifdef CONFIG_VMCORE_INFO
void __init poketrace_add_vmcoreinfo(void)
{
	vmcoreinfo_append_str("POKETRACE_ANCHOR=%llx\n", (u64)anchor_address);
	/*
	 * makedumpfile 1.7.6 knows this field only by its old name. Without it, that takes parts of
	 * slabs for user memory, and so leaves recorders and tasks out of the dump.
	 */
#ifndef POKETRACE_HAS_COMPOUND_HEAD
	vmcoreinfo_append_str("OFFSET(page.compound_head)=%zu\n",
			      offsetof(struct page, compound_info));
#endif
}
#endif

static void __init add_level(struct poketrace_paging *paging, u32 shift, u32 entries)
{
	/* A level that is folded away has one entry. */
	if (entries == 1)
		return;
	paging->levels[paging->nr_levels].shift = shift;
	paging->levels[paging->nr_levels++].entries = entries;
}

static void __init describe_paging(struct poketrace_paging *paging)
{
	*paging = (struct poketrace_paging) {
		.linear_start = PAGE_OFFSET,
		.linear_end = VMALLOC_START,
		.root = __pa_symbol(init_mm.pgd),
		POKETRACE_ARCH_PAGING
	};
	add_level(paging, PGDIR_SHIFT, PTRS_PER_PGD);
	add_level(paging, P4D_SHIFT, PTRS_PER_P4D);
	add_level(paging, PUD_SHIFT, PTRS_PER_PUD);
	add_level(paging, PMD_SHIFT, PTRS_PER_PMD);
	add_level(paging, PAGE_SHIFT, PTRS_PER_PTE);
}

static void __init describe_names(struct poketrace_anchor *anchor)
{
	anchor->kallsyms = (struct poketrace_kallsyms) {
		.names = (unsigned long)kallsyms_names,
		.token_table = (unsigned long)kallsyms_token_table,
		.token_index = (unsigned long)kallsyms_token_index,
		.offsets = (unsigned long)kallsyms_offsets,
		.base = POKETRACE_KALLSYMS_BASE,
		.style = POKETRACE_KALLSYMS_STYLE,
		.count = kallsyms_num_syms,
	};
#ifdef CONFIG_DEBUG_INFO_BTF
	anchor->btf = (unsigned long)__start_BTF;
	anchor->btf_bytes = __stop_BTF - __start_BTF;
#endif
#ifdef CONFIG_MODULES
	anchor->modules = (unsigned long)&modules;
	anchor->at.module_list = offsetof(struct module, list);
	anchor->at.module_name = offsetof(struct module, name);
	anchor->at.module_symbols = offsetof(struct module, kallsyms);
	anchor->at.module_text = offsetof(struct module, mem[MOD_TEXT].base);
	anchor->at.module_text_size = offsetof(struct module, mem[MOD_TEXT].size);
	anchor->at.module_init = offsetof(struct module, mem[MOD_INIT_TEXT].base);
	anchor->at.module_init_size = offsetof(struct module, mem[MOD_INIT_TEXT].size);
	anchor->at.symbols_table = offsetof(struct mod_kallsyms, symtab);
	anchor->at.symbols_count = offsetof(struct mod_kallsyms, num_symtab);
	anchor->at.symbols_strings = offsetof(struct mod_kallsyms, strtab);
	poketrace_anchor_gone_texts(anchor);
#endif
}

static void __init describe_recorders(struct poketrace_anchor *anchor)
{
	struct poketrace_fields *at = &anchor->at;

	anchor->flights = (unsigned long)poketrace_flights;
	anchor->nr_flights = POKETRACE_SLOTS;
	anchor->nr_cpus = nr_cpu_ids;
	anchor->present_cpus = (unsigned long)cpu_present_mask;
	at->flight_instance = offsetof(struct poketrace_flight, tr);
	at->flight_cpu_parts = offsetof(struct poketrace_flight, cpu_parts);
	at->flight_mark = offsetof(struct poketrace_flight, mark);
	at->flight_endings = offsetof(struct poketrace_flight, endings);
	at->flight_has_switches = offsetof(struct poketrace_flight, service.is_for_program);
	at->instance_name = offsetof(struct trace_array, name);
	at->part_rings = offsetof(struct poketrace_part, rings);
	at->part_idle = offsetof(struct poketrace_part, idle);
	at->ring_head = offsetof(struct poketrace_ring, head);
	at->ring_blocks = offsetof(struct poketrace_ring, blocks);
	at->ring_nr_blocks = offsetof(struct poketrace_ring, nr_blocks);
	at->ring_oldest = offsetof(struct poketrace_ring, oldest);
	at->ring_dropped = offsetof(struct poketrace_ring, dropped);
}

static void __init describe_tasks(struct poketrace_anchor *anchor)
{
	struct poketrace_fields *at = &anchor->at;

	anchor->tasks = (unsigned long)&init_task.tasks;
	anchor->blocked_mask = TASK_UNINTERRUPTIBLE | TASK_NOLOAD;
	anchor->blocked_state = TASK_UNINTERRUPTIBLE;
	anchor->site_bytes = MCOUNT_INSN_SIZE;
	/* A hidden frame has no record, so it is to look like another recorder's. */
	anchor->mark_flags = POKETRACE_MARK_FLAGS & ~POKETRACE_MARK_HIDDEN;
	anchor->mark_offset = POKETRACE_MARK_OFFSET;
	at->task_tasks = offsetof(struct task_struct, tasks);
	at->task_signal = offsetof(struct task_struct, signal);
	at->task_thread_node = offsetof(struct task_struct, thread_node);
	at->task_pid = offsetof(struct task_struct, pid);
	at->task_name = offsetof(struct task_struct, comm);
	at->task_state = offsetof(struct task_struct, __state);
	at->task_ret_stack = offsetof(struct task_struct, ret_stack);
	at->task_ret_top = offsetof(struct task_struct, curr_ret_stack);
	at->signal_threads = offsetof(struct signal_struct, thread_head);
	at->frame_function = sizeof(struct poketrace_frame) -
			     offsetof(struct poketrace_frame, common.func);
}

static int __init fill_anchor(void)
{
	struct poketrace_anchor *anchor = phys_to_virt(anchor_address);

	if (!anchor_address)
		return -ENOMEM;
	anchor->version = POKETRACE_ANCHOR_VERSION;
	anchor->self = anchor_address;
	anchor->booted = ktime_get_real_ns();
	strscpy(anchor->machine, init_utsname()->machine);
	strscpy(anchor->release, init_utsname()->release);
	describe_paging(&anchor->paging);
	describe_names(anchor);
	describe_recorders(anchor);
	describe_tasks(anchor);
	/* A dump can be taken at any moment, and its reader trusts all that follows the magic. */
	smp_wmb();
	memcpy(anchor->magic, POKETRACE_ANCHOR_MAGIC, sizeof(anchor->magic));
	return 0;
}
early_initcall(fill_anchor);
