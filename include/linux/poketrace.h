/* SPDX-License-Identifier: GPL-2.0 */
/*
 * poketrace: a function-tracing engine behind the <linux/ftrace.h> API.
 *
 * Every traceable function has one patchable call, its site. The ops attached
 * to a site form a chain; sites with the same ops share a chain, and each chain
 * gets a generated trampoline that calls its callbacks one after the other:
 *
 *	vfs_read:			trampoline of { a, b }:
 *		call ---------------->		save the arguments
 *		...				a->func(ip, parent_ip, a, regs)
 *						b->func(ip, parent_ip, b, regs)
 *						restore the arguments
 *
 * API:
 *	Clients use register_ftrace_function() and the rest of <linux/ftrace.h>.
 *	This header holds what the hooks in other subsystems call.
 *
 * Cost:
 *	A traced call runs the callbacks on its own site and tests no filter.
 *	Attach and detach visit only the sites that change. Detach waits for
 *	callbacks that are running. Only an ops that sends calls elsewhere, such
 *	as a live patch, also waits for a Tasks RCU grace period.
 *
 * perf gets a text-poke record for every change, and KSYMBOL records around each trampoline's life.
 * It is told of BPF's code and of modules' text too. See Documentation/trace/poketrace/, where
 * terms.rst defines the words that the code uses.
 */
#ifndef _LINUX_POKETRACE_H
#define _LINUX_POKETRACE_H

#include <linux/bits.h>
#include <linux/rcupdate.h>
#include <linux/types.h>

struct bpf_ksym;
struct bpf_prog;
struct bpf_tramp_image;
struct dentry;
struct file;
struct ftrace_ops;
struct ftrace_regs;
struct perf_event;

/* Hooks add these to kernel/kallsyms.c, so that the engine can read names without a search. */
unsigned int kallsyms_expand_at(unsigned int offset, char *name, size_t size);
unsigned long kallsyms_in_name_order(unsigned int index, char *name);

/* For kernel/kallsyms.c: the offset of every so many names in kallsyms_names, or NULL. */
#define POKETRACE_NAMES_PER_MARKER	16
extern const u32 *poketrace_name_markers;

/*
 * A few parts of kernel/trace/ftrace.c stay in the build. They give the engine their PID helper,
 * the callback that applies set_ftrace_pid, and they call the two functions after it.
 */
extern void (*const poketrace_pid_func)(unsigned long ip, unsigned long parent_ip,
					struct ftrace_ops *ops, struct ftrace_regs *fregs);
void poketrace_pids_changed(void);
void poketrace_init_tracefs(struct dentry *d_tracer);

extern const struct file_operations poketrace_count_session_fops;

#ifndef POKETRACE_RET_STACK_BYTES
#define POKETRACE_RET_STACK_BYTES	4096
#endif
/* The words of a task's ret_stack that frames can have. fgraph keeps 16 at the end. */
#define POKETRACE_RET_STACK_WORDS	((int)(POKETRACE_RET_STACK_BYTES / sizeof(long)) - 16)

/* The end of a record of the function profiler's, which is for one function on one CPU. */
struct poketrace_profile {
	unsigned long ip;
	unsigned long calls;
	unsigned long time;
	unsigned long time_squared;
};

/* In the top word of a frame on the ret_stack, this says that the frame is the profiler's. */
#define POKETRACE_PROFILED_BIT	62
#define POKETRACE_PROFILED	BIT_ULL(POKETRACE_PROFILED_BIT)

/* A hook adds the first to kernel/trace/ftrace.c. That file and fgraph.c call the others. */
struct poketrace_profile *poketrace_find_profile(unsigned long ip, bool may_add);
int poketrace_start_profiler(const bool *includes_callees);
void poketrace_stop_profiler(void);
unsigned long poketrace_profile_return(void);

/* Waits for the handlers of kprobes that have been removed. They run with preemption off. */
static inline void poketrace_wait_for_kprobes(void)
{
	if (IS_ENABLED(CONFIG_POKETRACE))
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
}

/*
 * Waits until every section with preemption off that has begun has ended, even in an idle task. It
 * is declared here because the BPF code for Linux 6.12 calls it too.
 */
void poketrace_wait_for_readers(void);

/* kernel/livepatch/patch.c calls these around the unpatching of an object. */
#ifdef CONFIG_POKETRACE
void poketrace_begin_unpatching(void);
void poketrace_end_unpatching(void);
#else
static inline void poketrace_begin_unpatching(void) { }
static inline void poketrace_end_unpatching(void) { }
#endif

#if defined(CONFIG_POKETRACE) && defined(CONFIG_PERF_EVENTS)

/*
 * Hooks add these to kernel/events/core.c. Each writes its record to @event alone. If @event is
 * NULL, they act as perf_event_ksymbol() and perf_event_text_poke() do.
 */
void perf_event_ksymbol_to(struct perf_event *event, u16 ksym_type, u64 addr,
			   u32 len, bool unregister, const char *sym);
void perf_event_text_poke_to(struct perf_event *event, const void *addr,
			     const void *old_bytes, size_t old_len,
			     const void *new_bytes, size_t new_len);

/* Another hook adds this, which is false while perf_event_text_poke() would do nothing. */
bool perf_event_wants_text_pokes(void);

/* perf calls these for the ftrace:function event; see perf/function_event.c. */
int poketrace_perf_set_filter(struct perf_event *event, int err);
long poketrace_perf_after_ioctl(struct file *file, unsigned int cmd, unsigned long arg, long ret);
void poketrace_perf_changed(struct perf_event *event);
void poketrace_perf_update_sites(void);
void poketrace_perf_update_sites_later(void);

/* perf calls these so that a new recording is told of the trampolines that exist already. */
int poketrace_perf_open(struct perf_event *event);
void poketrace_perf_free(struct perf_event *event);
void poketrace_perf_start_begin(struct perf_event *event);
void poketrace_perf_start_end(struct perf_event *event);

/* x86 calls these for each page of thunks that it makes for the ITS mitigation. */
void poketrace_thunk_page_comes(const void *page);
void poketrace_thunk_page_goes(const void *page);

#else

static inline bool perf_event_wants_text_pokes(void) { return false; }

static inline int poketrace_perf_set_filter(struct perf_event *event, int err)
{
	return err;
}

static inline long poketrace_perf_after_ioctl(struct file *file, unsigned int cmd,
					      unsigned long arg, long ret)
{
	return ret;
}

static inline void poketrace_perf_changed(struct perf_event *event) { }
static inline void poketrace_perf_update_sites(void) { }
static inline void poketrace_perf_update_sites_later(void) { }
static inline int poketrace_perf_open(struct perf_event *event) { return 0; }
static inline void poketrace_perf_free(struct perf_event *event) { }
static inline void poketrace_perf_start_begin(struct perf_event *event) { }
static inline void poketrace_perf_start_end(struct perf_event *event) { }
static inline void poketrace_thunk_page_comes(const void *page) { }
static inline void poketrace_thunk_page_goes(const void *page) { }

#endif

/* kernel/bpf/ calls these around changes to a BPF image, so that perf is told of them. */
#if defined(CONFIG_POKETRACE) && defined(CONFIG_PERF_EVENTS) && defined(CONFIG_BPF_JIT)
#define POKETRACE_RECORDS_BPF	true
void poketrace_bpf_poke_begin(const struct bpf_ksym *ksym, const void *ip);
void poketrace_bpf_poke_end(void);
void *poketrace_bpf_text_copy(const struct bpf_ksym *ksym, void *dst, void *src, size_t len);
#else
#define POKETRACE_RECORDS_BPF	false
static inline void poketrace_bpf_poke_begin(const struct bpf_ksym *ksym, const void *ip) { }
static inline void poketrace_bpf_poke_end(void) { }
#define poketrace_bpf_text_copy(ksym, args...)	((void)(ksym), bpf_arch_text_copy(args))
#endif
/* BPF calls these only if POKETRACE_RECORDS_BPF is true. They also send the KSYMBOL records. */
void poketrace_bpf_image_comes(const struct bpf_ksym *ksym);
void poketrace_bpf_image_goes(const struct bpf_ksym *ksym);
void poketrace_bpf_program_comes(const struct bpf_prog *prog);
void poketrace_bpf_program_goes(const struct bpf_prog *prog);
/* perf asks this, under the same condition, of a text poke outside what Linux counts as text. */
bool poketrace_bpf_is_in_program(const void *addr);

/* kernel/bpf/trampoline.c calls this, only with HAVE_SINGLE_FTRACE_DIRECT_OPS. */
bool poketrace_bpf_keep_stuck_image(struct bpf_tramp_image *image,
				    void (*put)(struct bpf_tramp_image *image));

#endif /* _LINUX_POKETRACE_H */
