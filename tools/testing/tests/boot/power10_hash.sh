# SPDX-License-Identifier: GPL-2.0
# arch: powerpc
# qemu: -cpu power10 -smp 1
# boot: disable_radix
has /proc/cpuinfo 'MMU.*Hash'
has /proc/cpuinfo POWER10
/opt/guest/run-test engine/overlapping
