# SPDX-License-Identifier: GPL-2.0
# A task dies in a callback. Detach falls back on the grace periods, and the engine comes to rest.
# boot: test=oops
# provokes: Oops: (Oops: )?(0002|Kernel access of bad area)
echo 0 >/proc/sys/kernel/panic_on_oops
load_ops
load pt_race
race death
is "oopses" "$(dmesg | count - 'Oops: .*\[#')" 1
ops "new 0" "filter 0 pt_target_a" "register 0"
calls a 3
is "the site afterwards" "$(hits 0)" 3
ops "free 0"
# The dead task's trampoline stays. The engine looks at it a few more times.
await state_is pending_frees 1
sleep 4
at_rest
