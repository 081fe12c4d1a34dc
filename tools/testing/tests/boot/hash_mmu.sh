# SPDX-License-Identifier: GPL-2.0
# The hash MMU maps trampolines on demand, inside functions that are traced.
# arch: powerpc
# boot: disable_radix
# full: softmask
# qemu: -smp 1
has /proc/cpuinfo 'MMU.*Hash'
has /proc/cpuinfo POWER9

# The first use of a trampoline faults. Interrupt entry may call these before the handler runs.
echo 'search_kernel_*_table' read_zero >"$T/set_ftrace_filter"
! configured NO_HZ_FULL || echo __rcu_irq_enter_check_tick >>"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
reads 2
is "calls" "$(count "$T/trace" 'read_zero <-')" 2
echo nop >"$T/current_tracer"
: >"$T/set_ftrace_filter"

for test in engine/all_functions clients/livepatch flight/same_as_linux; do
	/opt/guest/run-test $test
done
