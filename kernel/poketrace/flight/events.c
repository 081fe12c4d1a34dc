// SPDX-License-Identifier: GPL-2.0
/* Makes the event that Linux's tracer would have written, from a decoded record. */
#include <linux/trace_seq.h>

#include "../api/gone_texts.h"
#include "events.h"
#include "last_boot.h"
#include "settings.h"

/*
 * A record has no preempt depth, and of the flags only the level. Zeros would claim that the rest
 * was clear. So an event gets this impossible preempt count, which the kernel prints as unknown.
 */
#define UNKNOWN_PREEMPT_COUNT	0xff

/* Linux 6.12 has a flag that trace-cmd shows as "X", for an unknown state of interrupts. */
#ifndef POKETRACE_FLAG_UNKNOWN
#define POKETRACE_FLAG_UNKNOWN	0
#endif

#define FLAGS(level)	(POKETRACE_FLAG_UNKNOWN |					\
			 ((level) & POKETRACE_LEVEL_SOFTIRQ ? TRACE_FLAG_SOFTIRQ : 0) |	\
			 ((level) & POKETRACE_LEVEL_HARDIRQ ? TRACE_FLAG_HARDIRQ : 0) |	\
			 ((level) & POKETRACE_LEVEL_NMI ? TRACE_FLAG_NMI : 0))

static const u8 flags_of_level[] = {
	FLAGS(0), FLAGS(1), FLAGS(2), FLAGS(3), FLAGS(4), FLAGS(5), FLAGS(6), FLAGS(7),
};

/* Linux 6.12 keeps these times in other fields, and its compat/ has a macro of this name. */
#ifndef poketrace_set_call_times
static void poketrace_set_call_times(struct ftrace_graph_ret_entry *entry, u64 called, u64 returned)
{
	entry->calltime = called;
	entry->rettime = returned;
}
#endif

static __always_inline struct trace_entry common(const struct poketrace_decoder *record,
						 enum trace_type type)
{
	return (struct trace_entry) {
		type, flags_of_level[record->level], UNKNOWN_PREEMPT_COUNT, record->pid
	};
}

/* Returns an address for which Linux prints the name of the code that was at @addr. */
static __always_inline unsigned long to_print(unsigned long addr,
					      const struct poketrace_decoder *record,
					      const struct poketrace_last_boot *boot,
					      enum poketrace_shift shift)
{
	return boot ? poketrace_last_boot_address(boot, addr, record->epoch, shift) :
		      poketrace_lasting_address(addr, record->epoch);
}

/* Adds the arguments after the @size bytes of @event, and returns the new size. */
static __always_inline size_t add_args(void *event, size_t size,
				       const struct poketrace_decoder *record)
{
	if (unlikely(record->nr_args))
		memcpy(event + size, record->args, record->nr_args * sizeof(long));
	return size + record->nr_args * sizeof(long);
}

static __always_inline size_t make_return(struct ftrace_graph_ret_entry *entry, unsigned long ip,
					  const struct poketrace_decoder *record)
{
	/* Without stamps, either end of a call is known only to within a tick. */
	u64 duration = record->is_timed ? record->nanoseconds :
					  rounddown(record->nanoseconds, TICK_NSEC);

	*entry = (struct ftrace_graph_ret_entry) {
		.ent = common(record, TRACE_GRAPH_RET),
		.ret.func = ip,
#ifdef CONFIG_FUNCTION_GRAPH_RETVAL
		.ret.retval = record->value,
#endif
		.ret.depth = record->depth,
		.ret.overrun = record->too_deep,
	};
	poketrace_set_call_times(entry, record->time - duration, record->time);
	return sizeof(*entry);
}

static __always_inline size_t make_graph_call(void *event, unsigned long ip,
					      const struct poketrace_decoder *record,
					      const struct poketrace_last_boot *boot)
{
	const struct ftrace_graph_ent call = { .func = ip, .depth = record->depth };
	struct ftrace_graph_ent_entry *entry = event;

#ifdef CONFIG_FUNCTION_GRAPH_RETADDR
	if (record->caller) {
		struct fgraph_retaddr_ent_entry *with_caller = event;

		with_caller->ent = common(record, TRACE_GRAPH_RETADDR_ENT);
		with_caller->graph_rent.ent = call;
		with_caller->graph_rent.retaddr =
			to_print(record->caller, record, boot, POKETRACE_NOT_SHIFTED);
		return add_args(event, sizeof(*with_caller), record);
	}
#endif
	entry->ent = common(record, TRACE_GRAPH_ENT);
	entry->graph_ent = call;
	return add_args(event, sizeof(*entry), record);
}

static __always_inline size_t make_event(void *event, const struct poketrace_decoder *record,
					 bool is_return, const struct poketrace_last_boot *boot)
{
	const bool is_graph = record->block->flags & POKETRACE_BLOCK_GRAPH;
	unsigned long ip = to_print(record->function, record, boot,
				    is_graph ? POKETRACE_ALWAYS_SHIFTED : POKETRACE_ADJUSTED);
	struct ftrace_entry *entry = event;

	if (is_return)
		return make_return(event, ip, record);
	if (is_graph)
		return make_graph_call(event, ip, record, boot);
	entry->ent = common(record, TRACE_FN);
	entry->ip = ip;
	entry->parent_ip = to_print(record->caller, record, boot, POKETRACE_ADJUSTED);
	return add_args(event, sizeof(*entry), record);
}

static noinline size_t make_earlier_event(void *event, const struct poketrace_decoder *record,
					  bool is_return, const struct poketrace_last_boot *boot)
{
	return make_event(event, record, is_return, boot);
}

/* Returns the size of the event. @boot is NULL for a record of this boot. */
size_t poketrace_make_event(void *event, const struct poketrace_decoder *record, bool is_return,
			    const struct poketrace_last_boot *boot)
{
	if (unlikely(boot))
		return make_earlier_event(event, record, is_return, boot);
	return make_event(event, record, is_return, NULL);
}

/* Linux has just printed the five flags of @entry. Of a record's, only the middle one is known. */
void poketrace_flight_mark_unknown(struct trace_seq *seq, const struct trace_entry *entry)
{
	char *flags = trace_seq_buffer_ptr(seq) - 5;

	if (entry->preempt_count != UNKNOWN_PREEMPT_COUNT || trace_seq_has_overflowed(seq))
		return;
	memset(flags, '?', 2);
	memset(flags + 3, '?', 2);
}
