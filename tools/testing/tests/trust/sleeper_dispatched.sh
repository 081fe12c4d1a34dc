# SPDX-License-Identifier: GPL-2.0
# Unregistering waits for a callback that sleeps under the dispatcher.
load pt_target
load pt_race
echo 0 >/sys/module/poketrace/parameters/max_text_kb
race sleeper
race churn 30
