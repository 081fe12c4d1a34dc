/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks between poketrace's flight recorder and kernel/trace/. */
#ifndef _LINUX_POKETRACE_FLIGHT_H
#define _LINUX_POKETRACE_FLIGHT_H

#include <linux/sched.h>

struct array_buffer;
struct fgraph_ops;
struct trace_array;
struct trace_buffer;
struct tracer;
struct tracer_flags;

typedef u64 (*poketrace_clock_t)(void);

/* Hooks add these to kernel/trace/ring_buffer.c. */
bool poketrace_buffer_is_on(struct trace_buffer *buffer, int cpu);
poketrace_clock_t poketrace_buffer_clock(struct trace_buffer *buffer);
void poketrace_buffer_append(struct trace_buffer *buffer, int cpu, const void *data, size_t size);
void poketrace_buffer_count_lost(struct trace_buffer *buffer, int cpu, unsigned long overwritten,
				 unsigned long dropped);

/* A hook adds this to kernel/trace/trace.c. */
struct tracer_flags *poketrace_tracer_flags(struct trace_array *tr, const char *tracer);

/* A hook adds these to kernel/trace/fgraph.c. */
extern const unsigned int poketrace_ret_stack_words;
unsigned int poketrace_clear_task_vars(struct fgraph_ops *gops);

/* The hooks in kernel/trace/ call the rest. */
#ifdef CONFIG_POKETRACE_FLIGHT

/*
 * Is the top frame of the current task's ret_stack a flight recorder's? Its top word then has the
 * sign bit, POKETRACE_MARK_OURS, which fgraph never sets in a frame of its own.
 */
static __always_inline bool poketrace_flight_is_returning(void)
{
	long top = current->curr_ret_stack;

	return top > 0 && (long)(current->ret_stack + top)[-1] < 0;
}

unsigned long poketrace_flight_pop(struct task_struct *task, unsigned long *top);

/* Records the return and pops the recorder's frame. Returns the real return address. */
static __always_inline unsigned long poketrace_flight_return(void)
{
	return poketrace_flight_pop(current, current->ret_stack + current->curr_ret_stack);
}

void poketrace_flight_follow(struct trace_buffer *buffer);
struct array_buffer *poketrace_flight_buffer(struct trace_array *tr, int cpu);
void poketrace_flight_clear(struct array_buffer *buffer, int cpu);
int poketrace_flight_resize(struct trace_array *tr);
int poketrace_flight_check(struct trace_array *tr, struct tracer *next);
struct tracer_flags *poketrace_flight_options(struct trace_array *tr);
bool poketrace_flight_refuses_option(struct trace_array *tr, struct tracer_flags *flags,
				     const char *option, bool set);
bool poketrace_flight_refuses_clock(struct trace_array *tr, poketrace_clock_t clock);
bool poketrace_flight_refuses_graph_limit(const char *file);
void poketrace_snapshot_comes(struct trace_array *tr);
void poketrace_snapshot_goes(struct trace_array *tr);
void poketrace_snapshot_is_resized(void);
bool poketrace_buffer_is_idle(struct trace_buffer *buffer);

#else

static inline bool poketrace_flight_is_returning(void) { return false; }
static inline unsigned long poketrace_flight_return(void) { return 0; }
static inline void poketrace_flight_follow(struct trace_buffer *buffer) { }
static inline void poketrace_flight_clear(struct array_buffer *buffer, int cpu) { }
static inline int poketrace_flight_resize(struct trace_array *tr) { return 0; }
static inline int poketrace_flight_check(struct trace_array *tr, struct tracer *next) { return 0; }
static inline bool poketrace_flight_refuses_graph_limit(const char *file) { return false; }
static inline struct tracer_flags *poketrace_flight_options(struct trace_array *tr) { return NULL; }
static inline void poketrace_snapshot_comes(struct trace_array *tr) { }
static inline void poketrace_snapshot_goes(struct trace_array *tr) { }
static inline void poketrace_snapshot_is_resized(void) { }
static inline bool poketrace_buffer_is_idle(struct trace_buffer *buffer) { return false; }

static inline bool poketrace_flight_refuses_option(struct trace_array *tr,
						   struct tracer_flags *flags, const char *option,
						   bool set)
{
	return false;
}

static inline bool poketrace_flight_refuses_clock(struct trace_array *tr, poketrace_clock_t clock)
{
	return false;
}

/* This is a macro because struct trace_array is not defined yet. */
#define poketrace_flight_buffer(tr, cpu)	((void)(cpu), &(tr)->array_buffer)

#endif

#endif /* _LINUX_POKETRACE_FLIGHT_H */
