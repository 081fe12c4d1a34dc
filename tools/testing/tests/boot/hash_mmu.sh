# SPDX-License-Identifier: GPL-2.0
# The hash MMU maps trampolines on demand, inside functions that are traced.
# arch: powerpc
# boot: disable_radix
# full: softmask
# qemu: -smp 1
has /proc/cpuinfo 'MMU.*Hash'
has /proc/cpuinfo POWER9
for test in engine/all_functions clients/livepatch; do
	/opt/guest/run-test $test
done
