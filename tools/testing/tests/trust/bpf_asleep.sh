# SPDX-License-Identifier: GPL-2.0
# A BPF image outlives a task that sleeps in two of its programs.
# On 7.3 the image's life is up to BPF alone, which waits for one such sleep.
# linux: 6.12
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
load pt_hold
bpf_outlive asleep
await has_no_bpf_image
