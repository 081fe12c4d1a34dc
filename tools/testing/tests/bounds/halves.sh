# SPDX-License-Identifier: GPL-2.0
# 80 ops, each on a random half of vmlinux, all register beside a task that never sleeps.
# qemu: -smp 1
# boot: rcupdate.rcu_task_stall_timeout=0 nosoftlockup
# variants:
# full: base
# seconds: 1800
load_race_with_sites
echo 0 >/sys/module/poketrace/parameters/max_text_kb
stall 100000
race halves 80
is "the stall" "$(cat "$RACE/stalling")" Y
end_stall
