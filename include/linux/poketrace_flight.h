/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks between poketrace's flight recorder and kernel/trace/. */
#ifndef _LINUX_POKETRACE_FLIGHT_H
#define _LINUX_POKETRACE_FLIGHT_H

#include <linux/types.h>

struct array_buffer;
struct trace_array;
struct trace_buffer;
struct trace_entry;
struct trace_iterator;
struct trace_seq;
struct tracer;
struct tracer_flags;

typedef u64 (*poketrace_clock_t)(void);

/**
 * struct poketrace_page - the free end of a page of a ring buffer, for a writer of many events
 * @start: the first free byte
 * @next: where the next event goes
 * @end: the end of the page
 * @time: that of the last event. To turn the page, the caller sets it to that of the next.
 * @nr_events: how many lie between @start and @next
 */
struct poketrace_page {
	void *start;
	void *next;
	void *end;
	u64 time;
	unsigned int nr_events;
};

/* Hooks add these to kernel/trace/ring_buffer.c. */
bool poketrace_buffer_is_on(struct trace_buffer *buffer, int cpu);
poketrace_clock_t poketrace_buffer_clock(struct trace_buffer *buffer);
int poketrace_buffer_grow(struct trace_buffer *buffer, int cpu, unsigned long bytes);
int poketrace_buffer_shorten(struct trace_buffer *buffer, unsigned long bytes);
bool poketrace_buffer_turn_page(struct trace_buffer *buffer, int cpu, unsigned long lost,
				struct poketrace_page *page);
void poketrace_buffer_open_page(struct trace_buffer *buffer, int cpu, struct poketrace_page *page);
void poketrace_buffer_close_page(struct trace_buffer *buffer, int cpu, struct poketrace_page *page);
void poketrace_buffer_count_lost(struct trace_buffer *buffer, int cpu, unsigned long lost);

/* A hook adds this to kernel/trace/trace.c. */
struct tracer_flags *poketrace_tracer_flags(struct trace_array *tr, const char *tracer);

extern const struct file_operations poketrace_flight_session_fops;

/* The lines of per_cpu/cpuN/stats to which a recorder adds. */
enum poketrace_stat {
	POKETRACE_STAT_ENTRIES,
	POKETRACE_STAT_OVERRUN,
	POKETRACE_STAT_BYTES,
	POKETRACE_STAT_DROPPED,
	POKETRACE_STAT_READ,
};

/* The hooks in kernel/trace/ call the rest. */
#ifdef CONFIG_POKETRACE_FLIGHT

/* Starting, and the settings that a recorder refuses or follows. */
int poketrace_flight_prepare(struct trace_array *tr, struct tracer *next);
bool poketrace_is_recorder(const struct tracer *tracer);
struct tracer_flags *poketrace_flight_options(struct trace_array *tr);
bool poketrace_flight_refuses_option(struct trace_array *tr, struct tracer_flags *flags,
				     const char *option, bool set);
bool poketrace_flight_refuses_mapping(struct trace_array *tr);
void poketrace_flight_settings_changed(void);
void poketrace_flight_switched(struct trace_buffer *buffer, int cpu);
void poketrace_flight_crash(void);
void poketrace_flight_warning(void);

/* What is done to the buffers of an instance is done to its rings too. */
int poketrace_flight_fit(struct trace_array *tr);
int poketrace_flight_resize(struct trace_array *tr);
void poketrace_flight_clear(struct array_buffer *buffer, int cpu);
void poketrace_flight_swap(struct trace_array *tr, int cpu);

/* A persistent instance, and the calls that it has from the last boot. */
unsigned long poketrace_flight_leaves(const struct trace_array *tr, unsigned long bytes);
bool poketrace_flight_has_last_boot(struct trace_array *tr);
void poketrace_flight_drop_last_boot(struct trace_array *tr);
void poketrace_flight_free_last_boot(struct trace_array *tr);
extern const struct file_operations poketrace_last_boot_fops;

/* For a reader of a dump; see <linux/poketrace_dump.h>. */
void poketrace_reserve_anchor(void);
void poketrace_add_vmcoreinfo(void);

/* Reading. */
int poketrace_flight_open_view(struct trace_iterator *iter);
void poketrace_flight_close_view(struct trace_iterator *iter);
void poketrace_flight_feed_lines(struct trace_iterator *iter);
void poketrace_flight_feed_pages(struct trace_iterator *iter);
long poketrace_flight_stat(struct trace_array *tr, int cpu, enum poketrace_stat stat);
void poketrace_flight_mark_unknown(struct trace_seq *seq, const struct trace_entry *entry);
extern const struct file_operations poketrace_flight_raw_fops, poketrace_snapshot_raw_fops;

#else

static inline bool poketrace_is_recorder(const struct tracer *tracer) { return false; }
static inline struct tracer_flags *poketrace_flight_options(struct trace_array *tr) { return NULL; }
static inline bool poketrace_flight_refuses_mapping(struct trace_array *tr) { return false; }
static inline void poketrace_flight_settings_changed(void) { }
static inline void poketrace_flight_switched(struct trace_buffer *buffer, int cpu) { }
static inline void poketrace_flight_crash(void) { }
static inline void poketrace_flight_warning(void) { }
static inline int poketrace_flight_fit(struct trace_array *tr) { return 0; }
static inline int poketrace_flight_resize(struct trace_array *tr) { return 0; }
static inline void poketrace_flight_clear(struct array_buffer *buffer, int cpu) { }
static inline void poketrace_flight_swap(struct trace_array *tr, int cpu) { }
static inline bool poketrace_flight_has_last_boot(struct trace_array *tr) { return false; }
static inline void poketrace_flight_drop_last_boot(struct trace_array *tr) { }
static inline void poketrace_flight_free_last_boot(struct trace_array *tr) { }
static inline void poketrace_reserve_anchor(void) { }
static inline void poketrace_add_vmcoreinfo(void) { }
static inline int poketrace_flight_open_view(struct trace_iterator *iter) { return 0; }
static inline void poketrace_flight_close_view(struct trace_iterator *iter) { }
static inline void poketrace_flight_feed_lines(struct trace_iterator *iter) { }
static inline void poketrace_flight_feed_pages(struct trace_iterator *iter) { }

static inline int poketrace_flight_prepare(struct trace_array *tr, struct tracer *next)
{
	return 0;
}

static inline bool poketrace_flight_refuses_option(struct trace_array *tr,
						   struct tracer_flags *flags, const char *option,
						   bool set)
{
	return false;
}

static inline unsigned long poketrace_flight_leaves(const struct trace_array *tr,
						    unsigned long bytes)
{
	return bytes;
}

static inline long poketrace_flight_stat(struct trace_array *tr, int cpu, enum poketrace_stat stat)
{
	return 0;
}

static inline void poketrace_flight_mark_unknown(struct trace_seq *seq,
						 const struct trace_entry *entry)
{
}

#endif

/* The stubs through which x86 calls a function, so that its return is predicted. */
#if defined(CONFIG_POKETRACE_FLIGHT) && defined(CONFIG_X86)
extern unsigned long poketrace_stubs_start, poketrace_stubs_bytes;

static __always_inline bool poketrace_is_stub(unsigned long addr)
{
	return addr - poketrace_stubs_start < poketrace_stubs_bytes;
}
#else
static __always_inline bool poketrace_is_stub(unsigned long addr) { return false; }
#endif

#endif /* _LINUX_POKETRACE_FLIGHT_H */
