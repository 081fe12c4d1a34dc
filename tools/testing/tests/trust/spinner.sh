# SPDX-License-Identifier: GPL-2.0
# A task that never yields delays neither attach nor detach.
load pt_target
load pt_race
race spinner
