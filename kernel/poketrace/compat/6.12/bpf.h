/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POKETRACE_COMPAT_BPF_H
#define _POKETRACE_COMPAT_BPF_H

#include <linux/bpf.h>

#if defined(CONFIG_POKETRACE) && defined(CONFIG_BPF_SYSCALL) && defined(CONFIG_BPF_JIT)

/* Each returns true if it will call @release later, and false if the caller has to go on itself. */
bool poketrace_bpf_hold_image(struct bpf_trampoline *tr, rcu_callback_t release);
bool poketrace_bpf_hold_program(struct bpf_prog *prog, rcu_callback_t release);
void poketrace_bpf_keep_program(struct bpf_prog *prog);
void poketrace_bpf_limit_held(void);

#else

static inline bool poketrace_bpf_hold_image(struct bpf_trampoline *tr, rcu_callback_t release)
{
	return false;
}

static inline bool poketrace_bpf_hold_program(struct bpf_prog *prog, rcu_callback_t release)
{
	return false;
}

static inline void poketrace_bpf_keep_program(struct bpf_prog *prog) { }
static inline void poketrace_bpf_limit_held(void) { }

#endif

#endif /* _POKETRACE_COMPAT_BPF_H */
