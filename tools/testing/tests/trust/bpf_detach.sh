# SPDX-License-Identifier: GPL-2.0
# A BPF program outlives a task that is preempted, or sleeps, in its image.
# arch: x86
load pt_hold
bpf_outlive preempted >log
is "kinds of detach" "$(wc -l <log)" 14
bpf_outlive asleep

images_are_gone() {
	! grep -q 'bpf_trampoline_[0-9]' /proc/kallsyms
}
await images_are_gone
