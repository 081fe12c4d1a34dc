# SPDX-License-Identifier: GPL-2.0
# Unregistering waits for a callback that runs on another CPU.
load pt_target
load pt_race
race runner
