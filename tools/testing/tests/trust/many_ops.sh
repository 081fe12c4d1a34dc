# SPDX-License-Identifier: GPL-2.0
# 1,000 ops on one site, and 10,000 ops. All memory comes back.
load pt_target
load pt_race
await state_is pending_frees 0
idle=$(state executable_bytes)
race crowd 1000
race spread 10000
await state_is pending_frees 0
is "executable memory" "$(state executable_bytes)" "$idle"
