# SPDX-License-Identifier: GPL-2.0
# An ops that stays attached counts exactly while others come and go.
# full: lockdep plain debug
load pt_target
load pt_race
race churn 200
race interrupts 20
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
