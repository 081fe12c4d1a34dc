# SPDX-License-Identifier: GPL-2.0
# A BPF program outlives a task that is preempted in its image.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
load pt_hold
bpf_outlive preempted >log
is "kinds of detach" "$(wc -l <log)" 14
await has_no_bpf_image
