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
 * perf gets a text-poke record for every change, and KSYMBOL records around
 * each trampoline's life. BPF's images and modules' text are recorded too.
 * See Documentation/trace/poketrace/.
 */
#ifndef _LINUX_POKETRACE_H
#define _LINUX_POKETRACE_H

#include <linux/types.h>

struct bpf_ksym;
struct bpf_tramp_image;
struct dentry;
struct file;
struct ftrace_ops;
struct ftrace_regs;
struct perf_event;

/* kernel/kallsyms.c */
unsigned int kallsyms_expand_at(unsigned int offset, char *name, size_t size);
unsigned long kallsyms_in_name_order(unsigned int index, char *name);

/* What stays of kernel/trace/ftrace.c: its PID helper, and its calls to the engine. */
extern void (*const poketrace_pid_func)(unsigned long ip, unsigned long parent_ip,
					struct ftrace_ops *ops, struct ftrace_regs *fregs);
void poketrace_pids_changed(void);
void poketrace_init_tracefs(struct dentry *d_tracer);

/* For BPF on 6.12 too: waits for each section that has preemption off, even in an idle task. */
void poketrace_wait_for_readers(void);

/* kernel/livepatch/patch.c */
#ifdef CONFIG_POKETRACE
void poketrace_begin_unpatching(void);
void poketrace_end_unpatching(void);
#else
static inline void poketrace_begin_unpatching(void) { }
static inline void poketrace_end_unpatching(void) { }
#endif

#if defined(CONFIG_POKETRACE) && defined(CONFIG_PERF_EVENTS)

/* kernel/events/core.c. With no @event, each does what its namesake without _to does. */
void perf_event_ksymbol_to(struct perf_event *event, u16 ksym_type, u64 addr,
			   u32 len, bool unregister, const char *sym);
void perf_event_text_poke_to(struct perf_event *event, const void *addr,
			     const void *old_bytes, size_t old_len,
			     const void *new_bytes, size_t new_len);

/* The ftrace:function event. */
int poketrace_perf_set_filter(struct perf_event *event, int err);
long poketrace_perf_after_ioctl(struct file *file, unsigned int cmd, unsigned long arg, long ret);
void poketrace_perf_changed(struct perf_event *event);
void poketrace_perf_update_sites(void);
void poketrace_perf_update_sites_later(void);

/* Telling a recording about trampolines older than itself. */
int poketrace_perf_open(struct perf_event *event);
void poketrace_perf_free(struct perf_event *event);
void poketrace_perf_start_begin(struct perf_event *event);
void poketrace_perf_start_end(struct perf_event *event);

#else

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

#endif

/* kernel/bpf/: the life of a trampoline image or a dispatcher, as perf records. */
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
/* Only with POKETRACE_RECORDS_BPF. They also send the KSYMBOL records. */
void poketrace_bpf_image_comes(const struct bpf_ksym *ksym);
void poketrace_bpf_image_goes(const struct bpf_ksym *ksym);

/* kernel/bpf/trampoline.c, only with HAVE_SINGLE_FTRACE_DIRECT_OPS. */
bool poketrace_bpf_keep_stuck_image(struct bpf_tramp_image *image,
				    void (*put)(struct bpf_tramp_image *image));

#endif /* _LINUX_POKETRACE_H */
