# SPDX-License-Identifier: GPL-2.0
# Bare metal, whose idle code calls traced functions with the MMU off.
# arch: powerpc
# board: powernv8
# clock: threads
# boot: ftrace=function
# variants:
# full: base
# seconds: 1200
has /proc/cpuinfo POWER8
/opt/guest/idle-traced
