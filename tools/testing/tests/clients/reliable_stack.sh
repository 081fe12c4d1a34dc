# SPDX-License-Identifier: GPL-2.0
# A live patch can judge a task that sleeps inside a trampoline, without waking it.
# needs: LIVEPATCH
load pt_target
load pt_race
race_in_background asleep
load pt_livepatch
await grep -qx 0 /sys/kernel/livepatch/pt_livepatch/transition
is "still asleep" "$(cat /sys/module/pt_race/parameters/asleep)" Y
echo 0 >/sys/kernel/livepatch/pt_livepatch/enabled
await rmmod pt_livepatch 2>/dev/null
wake_race
