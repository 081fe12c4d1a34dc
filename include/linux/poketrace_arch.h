/* SPDX-License-Identifier: GPL-2.0 */
/* The interface between poketrace's core and an architecture's back end. */
#ifndef _LINUX_POKETRACE_ARCH_H
#define _LINUX_POKETRACE_ARCH_H

#include <linux/ftrace.h>
#include <linux/list.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <asm/poketrace.h>

/* The compiler's table of the sites in vmlinux. */
extern unsigned long __start_mcount_loc[], __stop_mcount_loc[];

/*
 * Calls that entered and left some code. Only sums over all CPUs mean anything. The
 * two share a page, because hibernation makes traced calls between copying pages.
 */
struct poketrace_counts {
	unsigned long entries;
	unsigned long exits;
} __aligned(2 * sizeof(long));

enum poketrace_call_state {
	POKETRACE_CALL_OPEN,
	POKETRACE_CALL_BY_PID,
	POKETRACE_CALL_CLOSED,
	POKETRACE_CALL_STATES
};

struct poketrace_recorder;

/*
 * What to call for one ops. Only @state changes, and @ops is never followed. @recorder is
 * for a flight recorder's ops.
 */
struct poketrace_callee {
	struct ftrace_ops *ops;
	ftrace_func_t funcs[POKETRACE_CALL_STATES];
	enum poketrace_call_state state;
	struct poketrace_recorder *recorder;
};

/**
 * struct poketrace_call - one callback's place in a trampoline
 * @callee: what is called
 * @offset: set by the back end: the one instruction that selects the function
 * @image: the trampoline that holds the call
 * @link: in the core's list of all calls of @callee
 */
struct poketrace_call {
	const struct poketrace_callee *callee;
	unsigned int offset;
	struct poketrace_image *image;
	struct list_head link;
};

/* Fill all of pt_regs. */
#define POKETRACE_SAVES_REGS	BIT(0)
/* A callback may send the call to another function. */
#define POKETRACE_REDIRECTS	BIT(1)
/* A callback names a direct call to enter afterwards. */
#define POKETRACE_HAS_DIRECT	BIT(2)
/* Return before saving or counting anything unless this CPU's gate is open. */
#define POKETRACE_GATED		BIT(3)

/* The most calls in one trampoline, and the bytes that these may take. */
#define POKETRACE_MAX_CALLS	32
#define POKETRACE_MAX_IMAGE	4096

/**
 * struct poketrace_image - the description of a trampoline
 * @start: where the code runs
 * @size: its length in bytes
 * @features: POKETRACE_SAVES_REGS and the flags after it
 * @counts: if set, count an entry before the first call and an exit after the last
 * @calls: the callbacks, in calling order
 * @nr_calls: how many
 * @arch: the back end's own, zeroed at first
 */
struct poketrace_image {
	unsigned long start;
	unsigned int size;
	unsigned int features;
	struct poketrace_counts __percpu *counts;
	struct poketrace_call *calls;
	unsigned int nr_calls;
	struct poketrace_arch_image arch;
};

/* If there is one, the trampoline does its work without a call. */
static __always_inline struct poketrace_recorder *
poketrace_lone_recorder(const struct poketrace_image *image)
{
	if (!IS_ENABLED(CONFIG_POKETRACE_FLIGHT) || image->nr_calls > 1)
		return NULL;
	return image->calls[0].callee->recorder;
}

/* A new instruction for an address that other CPUs may be running, and what goes with it. */
struct poketrace_poke {
	unsigned long ip;
	/* For a site: whose text it is in, or NULL for vmlinux. */
	struct module *mod;
	u8 insn[MCOUNT_INSN_SIZE];
	struct poketrace_arch_poke arch;
};

/*
 * Makes a NOP of a site that is as the compiler left it, and tells perf. Its text is
 * writable, and no other CPU runs it. The sites of vmlinux, or of @mod, come in order.
 */
void poketrace_arch_prepare_site(unsigned long ip, struct module *mod);

/*
 * Sites, under ftrace_lock. A @target of zero encodes the NOP. A direct one is encoded with
 * POKETRACE_ARCH_DIRECT_MARK, and may have the mark of ftrace_jmp_set(). The dispatcher's
 * address is zero for a site that cannot reach it.
 */
void poketrace_arch_encode_site(struct poketrace_poke *poke, unsigned long target);
bool poketrace_arch_holds(const struct poketrace_poke *poke);
bool poketrace_arch_reaches(unsigned long ip, unsigned long target);
unsigned long poketrace_arch_dispatcher(unsigned long ip, struct module *mod);

/* The sites of vmlinux are NOPs now, and the dispatcher may run. */
void poketrace_arch_start(void);

/* Patches live text and tells perf. Every CPU runs the new code on return. */
void poketrace_arch_patch(const struct poketrace_poke *pokes, unsigned int nr);

/*
 * For a site that should hold the call @expected, and on which a debugger has put a
 * breakpoint: makes it hold the call @poke once the breakpoint goes. False if it cannot.
 */
bool poketrace_arch_patch_covered(const struct poketrace_poke *expected,
				  const struct poketrace_poke *poke);

/*
 * Trampolines, all under ftrace_lock. The generator runs twice, first with no
 * @image->start, and both runs return the same size. poketrace_arch_entry()
 * gives the address that sites in @mod call, or zero if it has run out.
 * poketrace_arch_has_room() says whether one is left for the site at @ip.
 */
unsigned int poketrace_arch_generate(struct poketrace_image *image, void *buf);
void poketrace_arch_encode_call(struct poketrace_poke *poke,
				const struct poketrace_call *call);
bool poketrace_arch_has_room(unsigned long ip, struct module *mod);
unsigned long poketrace_arch_entry(struct poketrace_image *image, struct module *mod);
void poketrace_arch_release_image(struct poketrace_image *image);
void poketrace_arch_release_module(struct module *mod);

/*
 * Interrupts every CPU. All that each has stored is then visible, and so is an entry for
 * each call that is inside a trampoline with counts. With POKETRACE_ARCH_COUNTS_LATE, a call
 * counts an entry only when this or a context switch comes upon it, and an exit as it goes on.
 */
void poketrace_arch_sync_counts(void);

/* Executable memory that nothing can reach: no record, no synchronisation. */
void poketrace_arch_fill_traps(void *buf, size_t size);
int poketrace_arch_write(unsigned long addr, const void *buf, size_t size);

/* Opens or shuts this CPU's gate. Interrupts are off. */
void poketrace_arch_set_gate(bool open);

/* What the core offers. Neither takes a lock, and both work in an NMI. */
void poketrace_dispatch(unsigned long ip, unsigned long parent_ip,
			struct ftrace_regs *fregs);
struct poketrace_image *poketrace_image_at(unsigned long addr);

/* For an unsigned int parameter that limits trampolines: a change is put to use. */
extern const struct kernel_param_ops poketrace_limit_ops;

#endif /* _LINUX_POKETRACE_ARCH_H */
