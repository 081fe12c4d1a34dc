// SPDX-License-Identifier: GPL-2.0
/* Turns flight records into trace events, and merges them with the instance's other events. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/nmi.h>
#include <linux/smp.h>
#include <linux/trace_clock.h>

#include "clock.h"
#include "convert.h"

#define STEP			POKETRACE_RECORD_STEP
#define BATCH			128
#define DUMP_PATIENCE_MS	100

/* Linux 6.12 keeps these times in other fields, and its compat/ has a macro of this name. */
#ifndef poketrace_set_call_times
static void poketrace_set_call_times(struct ftrace_graph_ret_entry *entry, u64 called, u64 returned)
{
	entry->calltime = called;
	entry->rettime = returned;
}
#endif

DEFINE_MUTEX(poketrace_flight_lock);

/*
 * This is held, with interrupts off, while one batch of events is converted. A dump after a crash
 * cannot wait for poketrace_flight_lock, so it takes only this lock, and goes on from wherever a
 * reader had got to. The holder is the only writer of the snapshot buffers, which is why it may
 * write to any CPU's part of them.
 */
static DEFINE_RAW_SPINLOCK(batch_lock);
static u64 event_time;

/**
 * struct pass - the conversion of what one CPU had at one moment
 * @flight: the recorder
 * @events: the instance's buffer
 * @result: the instance's snapshot buffer, which readers get
 * @part: the recorder's part for @cpu
 * @cpu: whose records these are
 * @records: the ring's slots, or a copy of them
 * @slots: how many slots the ring has
 * @first: the head value of the oldest record that was not overwritten
 * @end: the ring's head at that moment
 * @before: the cycles and the time just before that moment
 * @to_stop: converts the cycles of the records from before recording last stopped
 * @from_stop: converts the cycles of the records after that
 * @local: converts cycles to the local clock, in which durations are given
 */
struct pass {
	struct poketrace_flight *flight;
	struct trace_buffer *events;
	struct trace_buffer *result;
	struct poketrace_flight_cpu *part;
	int cpu;
	struct poketrace_flight_record *records;
	unsigned long slots;
	unsigned long first;
	unsigned long end;
	struct poketrace_anchor before;
	struct poketrace_scale to_stop;
	struct poketrace_scale from_stop;
	struct poketrace_scale local;
};

static struct poketrace_anchor now_by(struct trace_buffer *buffer)
{
	return poketrace_anchor_now(poketrace_buffer_clock(buffer));
}

static u64 clock_of_event(void)
{
	return event_time;
}

static void append(struct pass *pass, u64 time, const void *entry, size_t size)
{
	/*
	 * Keep time from going backwards. An NMI can come between a writer's read of the cycle
	 * counter and its claim of a slot, so the records can be slightly out of order.
	 */
	event_time = max(time, pass->part->last_time);
	pass->part->last_time = event_time;
	poketrace_buffer_append(pass->result, pass->cpu, entry, size);
}

static void append_return(struct pass *pass, const struct poketrace_flight_record *record,
			  u64 time, struct trace_entry common, unsigned long ip, int depth)
{
	unsigned int lost_bits = 8 * FIELD_GET(POKETRACE_TASK_COARSENESS, record->task);
	u64 cycles = (u64)lower_32_bits(record->duration) << lost_bits;
	u64 duration = poketrace_scale_span(&pass->local, cycles);
	struct ftrace_graph_ret_entry entry = {
		.ent = common,
		.ret = { .func = ip, .depth = depth },
	};
	u64 returned = poketrace_scale_time(&pass->local, record->cycles);

	entry.ent.type = TRACE_GRAPH_RET;
	poketrace_set_call_times(&entry, returned - duration, returned);
	append(pass, time, &entry, sizeof(entry));
}

static void append_record(struct pass *pass, const struct poketrace_flight_record *record, u64 time)
{
	const struct trace_entry common = { .pid = FIELD_GET(POKETRACE_TASK_PID, record->task) };
	int depth = FIELD_GET(POKETRACE_TASK_LEVEL, record->task) - 1;
	unsigned long ip = (long)record->resume - MCOUNT_INSN_SIZE;

	if (!pass->flight->is_graph) {
		struct ftrace_entry entry = { common, .ip = ip, .parent_ip = (long)record->parent };

		entry.ent.type = TRACE_FN;
		append(pass, time, &entry, sizeof(entry));
	} else if (record->task & POKETRACE_TASK_RETURNS) {
		append_return(pass, record, time, common, ip, depth);
	} else {
		struct ftrace_graph_ent_entry entry = {
			common, .graph_ent = { .func = ip, .depth = depth }
		};

		entry.ent.type = TRACE_GRAPH_ENT;
		append(pass, time, &entry, sizeof(entry));
	}
}

static void count_overwritten(struct pass *pass, unsigned long nr)
{
	poketrace_buffer_count_lost(pass->result, pass->cpu, nr, 0);
}

/*
 * Returns the time of the instance's next event. Returns U64_MAX if there is none, or if it came
 * after this pass began and so belongs to the next pass.
 */
static u64 time_of_next_event(struct pass *pass)
{
	u64 time;

	if (!ring_buffer_peek(pass->events, pass->cpu, &time, NULL))
		return U64_MAX;
	return time <= pass->before.time ? time : U64_MAX;
}

static void move_event(struct pass *pass)
{
	struct ring_buffer_event *event;
	unsigned long lost;
	u64 time;

	event = ring_buffer_consume(pass->events, pass->cpu, &time, &lost);
	if (!event)
		return;
	count_overwritten(pass, lost);
	append(pass, time, ring_buffer_event_data(event), ring_buffer_event_length(event));
}

/*
 * Returns the record at the tail, or NULL at the end of the pass. A slot with the wrong serial was
 * claimed but never filled, so it is skipped and counted as lost.
 */
static const struct poketrace_flight_record *next_record(struct pass *pass)
{
	struct poketrace_flight_cpu *part = pass->part;

	for (; (long)(pass->end - part->tail) > 0; part->tail += STEP) {
		const struct poketrace_flight_record *record =
			poketrace_slot(pass->records, (pass->slots - 1) * STEP, part->tail);

		if ((u32)(record->serial - part->tail) <= STEP)
			return record;
		count_overwritten(pass, 1);
	}
	return NULL;
}

static u64 time_of(const struct pass *pass, const struct poketrace_flight_record *record)
{
	bool is_later = record->cycles > pass->from_stop.from.cycles;

	return poketrace_scale_time(is_later ? &pass->from_stop : &pass->to_stop, record->cycles);
}

static bool merge_batch(struct pass *pass)
{
	u64 next_event = time_of_next_event(pass);

	for (int i = 0; i < BATCH; i++) {
		const struct poketrace_flight_record *record = next_record(pass);
		u64 time = record ? time_of(pass, record) : U64_MAX;

		if (next_event < time) {
			move_event(pass);
			next_event = time_of_next_event(pass);
		} else if (record) {
			append_record(pass, record, time);
			pass->part->tail += STEP;
		} else {
			return false;
		}
	}
	return true;
}

/* Converts up to BATCH records and events. Returns true if there may be more. */
static bool convert_batch(struct pass *pass)
{
	struct poketrace_flight_cpu *part = pass->part;
	unsigned long missed = READ_ONCE(part->missed);
	long overwritten = pass->first - part->tail;
	bool has_more;

	lockdep_assert_held(&batch_lock);
	if (overwritten > 0) {
		count_overwritten(pass, overwritten / STEP);
		part->tail = pass->first;
	}
	poketrace_buffer_count_lost(pass->result, pass->cpu, 0, missed - part->missed_told);
	part->missed_told = missed;

	ring_buffer_set_clock(pass->result, clock_of_event);
	has_more = merge_batch(pass);
	ring_buffer_set_clock(pass->result, poketrace_buffer_clock(pass->events));
	if (!has_more)
		part->from = pass->before;
	return has_more;
}

static struct pass begin_pass(struct poketrace_flight *flight, struct trace_array *tr, int cpu)
{
	struct pass pass = {
		.flight = flight,
		.events = tr->array_buffer.buffer,
		.result = tr->snapshot_buffer.buffer,
		.part = poketrace_flight_on(flight, cpu),
		.cpu = cpu,
		.before = now_by(tr->array_buffer.buffer),
	};

	pass.slots = READ_ONCE(pass.part->slots);
	/*
	 * Pairs with the IPI in fit_rings(), for a dump, which does not hold the mutex. Without it,
	 * the dump could use the new number of slots with the old ring's address and head.
	 */
	smp_rmb();
	pass.records = pass.part->ring.records;
	pass.end = READ_ONCE(pass.part->ring.head);
	return pass;
}

/*
 * Finds the oldest record that writers have not overwritten. If the records are copied, call this
 * after the copy, since writers go on meanwhile.
 */
static void find_first(struct pass *pass)
{
	unsigned long oldest = READ_ONCE(pass->part->ring.head) - pass->slots * STEP;

	pass->first = (long)(oldest - pass->end) < 0 ? oldest : pass->end;
}

static void find_scales(struct pass *pass)
{
	struct poketrace_flight *flight = pass->flight;
	struct poketrace_anchor from = pass->part->from, stop = from, now = now_by(pass->events);
	struct poketrace_anchor local_now = poketrace_anchor_now(trace_clock_local);

	if (arch_spin_trylock(&flight->stopped_lock)) {
		if (flight->stopped.cycles > from.cycles && flight->stopped.cycles < now.cycles)
			stop = flight->stopped;
		arch_spin_unlock(&flight->stopped_lock);
	}
	pass->to_stop = poketrace_scale_between(from, stop);
	pass->from_stop = poketrace_scale_between(stop, now);
	pass->local = poketrace_scale_between(flight->started, local_now);
}

/*
 * The tracing core saves a task's name at a context switch. Do so for the running task, which may
 * not have had one yet.
 */
static void save_name(void *unused)
{
	trace_save_cmdline(current);
}

/*
 * Copies the ring, to convert from the copy. A busy CPU overwrites its records faster than they can
 * be converted, but not faster than they can be copied.
 */
static void copy_records(struct pass *pass)
{
	unsigned long slots = pass->slots, nr = (pass->end - pass->part->tail) / STEP;
	unsigned long end = pass->end / STEP & (slots - 1), wrapped;
	struct poketrace_flight_record *copy = pass->flight->copy;

	nr = min(nr, slots);
	wrapped = nr > end ? nr - end : 0;
	/*
	 * Writers have interrupts off and use no barrier. This IPI waits until the CPU has filled
	 * each slot that it claimed before pass->end, or we could copy a half-written one.
	 */
	smp_call_function_single(pass->cpu, save_name, NULL, true);
	memcpy(copy + slots - wrapped, pass->records + slots - wrapped, wrapped * sizeof(*copy));
	memcpy(copy + end - (nr - wrapped), pass->records + end - (nr - wrapped),
	       (nr - wrapped) * sizeof(*copy));
	/*
	 * This IPI makes the CPU's latest head visible to find_first(). Without it, the copy could
	 * have an overwritten slot that find_first() takes for an old record.
	 */
	smp_call_function_single(pass->cpu, save_name, NULL, true);
	pass->records = copy;
}

static void convert_cpu(struct poketrace_flight *flight, int cpu)
{
	struct pass pass = begin_pass(flight, flight->tr, cpu);

	if (!pass.slots)
		return;
	if ((long)(pass.end - READ_ONCE(pass.part->tail)) > 0)
		copy_records(&pass);
	find_first(&pass);

	raw_spin_lock_irq(&batch_lock);
	find_scales(&pass);
	while (convert_batch(&pass)) {
		raw_spin_unlock_irq(&batch_lock);
		cond_resched();
		raw_spin_lock_irq(&batch_lock);
	}
	raw_spin_unlock_irq(&batch_lock);
}

static bool is_meant(int cpu, int which)
{
	return which == cpu || which == RING_BUFFER_ALL_CPUS;
}

void poketrace_convert(struct poketrace_flight *flight, int which)
{
	int cpu;

	lockdep_assert_held(&poketrace_flight_lock);
	/*
	 * This lock keeps a resize of the snapshot buffer out. The ring buffer assumes that only a
	 * CPU itself writes to its part, and would not wait for our writes from another.
	 */
	lockdep_assert_held(&trace_types_lock);
	for_each_possible_cpu(cpu) {
		if (is_meant(cpu, which))
			convert_cpu(flight, cpu);
	}
}

/*
 * Converts for ftrace_dump(). Recording is off, and after a crash the other CPUs may have stopped
 * anywhere, so this waits for no IPI and gives up on a lock that stays held. The caller has
 * interrupts off, which keeps the rings from being freed.
 */
void poketrace_convert_for_dump(struct trace_array *tr)
{
	struct poketrace_flight *flight = poketrace_flight_of(tr);
	int cpu;

	if (!flight)
		return;
	for (int waited = 0; !raw_spin_trylock(&batch_lock); waited++) {
		if (waited == DUMP_PATIENCE_MS) {
			pr_emerg("poketrace: a reader is stuck, so the last calls are missing\n");
			return;
		}
		mdelay(1);
	}
	save_name(NULL);
	for_each_possible_cpu(cpu) {
		struct pass pass = begin_pass(flight, tr, cpu);

		if (!pass.slots)
			continue;
		find_first(&pass);
		find_scales(&pass);
		while (convert_batch(&pass))
			touch_nmi_watchdog();
	}
	raw_spin_unlock(&batch_lock);
}

/*
 * Drops the flight records so far. It also reads the clocks afresh, because the instance's clock
 * may have been changed, or the cycle counter reset.
 */
void poketrace_discard(struct poketrace_flight *flight, int which)
{
	int cpu;

	lockdep_assert_held(&poketrace_flight_lock);
	raw_spin_lock_irq(&batch_lock);
	if (which == RING_BUFFER_ALL_CPUS) {
		flight->started = poketrace_anchor_now(trace_clock_local);
		WRITE_ONCE(flight->stopped.cycles, 0);
	}
	for_each_possible_cpu(cpu) {
		struct poketrace_flight_cpu *part = poketrace_flight_on(flight, cpu);

		if (!is_meant(cpu, which))
			continue;
		part->from = now_by(flight->tr->array_buffer.buffer);
		part->tail = READ_ONCE(part->ring.head);
		part->missed_told = READ_ONCE(part->missed);
		part->last_time = 0;
	}
	raw_spin_unlock_irq(&batch_lock);
}
