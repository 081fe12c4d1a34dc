# SPDX-License-Identifier: GPL-2.0
# Calls from NMIs count exactly while other ops come and go, also on the dispatcher.
# arch: x86
load pt_target
load pt_race
taskset -p 1 $$ >/dev/null
race nmis 100
echo 0 >/sys/module/poketrace/parameters/max_text_kb
race nmis 100
