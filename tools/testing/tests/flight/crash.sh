# SPDX-License-Identifier: GPL-2.0
# A recorder that ftrace= has started prints the last calls before an oops.
# needs: POKETRACE_FLIGHT
# boot: ftrace=function_flight ftrace_dump_on_oops=orig_cpu trace_buf_size=8k
# provokes: Oops: (Oops: )?(0002|Kernel access of bad area)
is "the tracer" "$(cat "$T/current_tracer")" function_flight
echo 0 >/proc/sys/kernel/panic_on_oops
load pt_flight
# Or the fault's own calls could fill so small a buffer.
echo ':mod:pt_flight' 'param_attr_store' >"$T/set_ftrace_filter"
! sh -c 'echo 1 >/sys/module/pt_flight/parameters/crash' || fail "no oops"
dmesg >dump
is "the last calls" "$(sed -n 's/.* sh-[0-9]* .*: \([a-z_]*\).* <-.*/\1/p' dump | tail -n 3 | xargs)" \
	"crash pt_look_up pt_store"

echo function_graph_flight >"$T/current_tracer"
echo 1 >"$T/tracing_on"
echo read_zero >"$T/set_ftrace_filter"
taskset 1 reads 3
dmesg -c >/dev/null
taskset 1 sh -c 'echo z >/proc/sysrq-trigger'
is "calls in a graph's dump" "$(dmesg | count - 'us +\|  read_zero\(\);')" 3
