# SPDX-License-Identifier: GPL-2.0
# A loop of BPF detaches holds only so many images, also while Tasks RCU is stalled.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS !HAVE_SINGLE_FTRACE_DIRECT_OPS
# qemu: -smp 1
# variants:
# full: base
images() {
	count /proc/kallsyms 'bpf_trampoline_[0-9]'
}

is_at_cap() {
	[ "$(images)" -ge 1024 ]
}

load pt_target
load pt_race
stall 1000
bpf_outlive loop 1500 &
loop=$!
await is_at_cap
sleep 1
is "images" "$(images)" 1024
end_stall
wait $loop
