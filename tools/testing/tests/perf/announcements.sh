# SPDX-License-Identifier: GPL-2.0
# An event that starts to record is told of older trampolines, and later of their end.
# full: lockdep debug
load_ops
ops "new 0" "filter 0 pt_target_a" "register 0" "new 1" "filter 1 pt_target_b" "register 1"
await state_is pending_frees 0
await has_no_bpf_code
listen starts 2
listen end "echo unregister 1 >$OPS"

check() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
	echo "$2" >/proc/sys/kernel/kptr_restrict
	is "records for nobody, paranoid=$1 kptr_restrict=$2" "$(listen nobody)" "$3"
}
check -1 0 2
check 1 0 2
check 2 0 0
check -1 1 0
check 1 1 0
check 1 2 0
check 2 0 0
