# SPDX-License-Identifier: GPL-2.0
# A retired trampoline stays for as long as a callback sleeps in it.
load pt_target
load pt_race
race reuse
await state_is pending_frees 0
