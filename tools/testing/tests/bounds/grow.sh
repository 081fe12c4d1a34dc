# SPDX-License-Identifier: GPL-2.0
# Adding 10,000 addresses to a registered ops, one call each, is linear in time and memory.
# qemu: -smp 1
load_race_with_sites
race grow 10000
dmesg | grep 'additions took'
