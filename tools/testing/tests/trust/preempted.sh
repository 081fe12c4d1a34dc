# SPDX-License-Identifier: GPL-2.0
# No late call from a task that was preempted at any stage of the trampoline.
load pt_target
load pt_race
race preempted
