# SPDX-License-Identifier: GPL-2.0
# A late recording hears of thousands of trampolines as its ring empties, each before its end.
# qemu: -smp 1
load_race_with_sites
load pt_ops
await state_is pending_frees 0
many=9000
! has_veneers || many=4000
race_in_background each $many
ops "new 0" "filter 0 pt_target_a" "register 0"
await has_no_bpf_code
listen backlog $((many + 1)) "echo unregister 0 >$OPS"

perf record --quiet --no-buildid --no-bpf-event --synth=no -m 128K -e dummy -a sleep 1
perf report --stats >stats 2>/dev/null
has stats "KSYMBOL events: +$many "
lacks stats LOST
wake_race
await state_is pending_frees 0
