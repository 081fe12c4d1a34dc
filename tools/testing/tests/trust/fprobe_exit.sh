# SPDX-License-Identifier: GPL-2.0
# Unregistering an fprobe waits for its exit handler.
load pt_target
load pt_race
taskset -p 1 $$ >/dev/null
race fprobe
