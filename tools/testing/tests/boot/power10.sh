# SPDX-License-Identifier: GPL-2.0
# arch: powerpc
# qemu: -cpu power10 -smp 1
has /proc/cpuinfo 'MMU.*Radix'
has /proc/cpuinfo POWER10
/opt/guest/run-test engine/overlapping
