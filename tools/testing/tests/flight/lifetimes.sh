# SPDX-License-Identifier: GPL-2.0
# Records and names outlast their CPU and their module. A CPU that comes late gets a ring.
# Calls past the depth of a ret_stack are counted.
# needs: POKETRACE_FLIGHT HOTPLUG_CPU
# boot: maxcpus=1 ftrace=function_graph_flight
# full: lockdep debug
has "$T/trace" '^# tracer: function_graph_flight'
at_least "overwritten during boot" "$(cpu_stat "$T" overrun)" 100000

cpu=/sys/devices/system/cpu/cpu1/online
echo read_zero :mod:pt_late >"$T/set_ftrace_filter"
echo function_flight >"$T/current_tracer"
echo 1 >$cpu
taskset 2 reads 5
echo 0 >$cpu
is "calls on a CPU that has come and gone" "$(count "$T/trace" '\[001\] .* read_zero <-')" 5

: >"$T/trace"
load pt_late
rmmod pt_late
# This one gets the same addresses.
load pt_target
has "$T/trace" 'insmod-.*: pt_late_init <-'
has "$T/trace" 'rmmod-.*: pt_late_work <-'
lacks "$T/trace" 'pt_target|: 0x'
has "$T/flight_modules" ' pt_late$'

: >"$T/set_ftrace_filter"
echo function_graph_flight >"$T/current_tracer"
for _ in 1 2 3; do
	echo 1 >$cpu
	echo 0 >$cpu
done
echo cpu_startup_entry do_idle >"$T/set_ftrace_filter"
: >"$T/trace"
echo 1 >$cpu
taskset 2 usleep 20000
has "$T/per_cpu/cpu1/trace" '\|    do_idle'
lacks "$T/per_cpu/cpu1/trace" '\|     +do_idle'

load pt_storm
# A new run, or the returns of calls that other tasks sleep in would be counted too.
echo nop >"$T/current_tracer"
echo pt_descend >"$T/set_ftrace_filter"
echo function_graph_flight >"$T/current_tracer"
echo 150 >/sys/module/pt_storm/parameters/descend
entries=$(cpu_stat "$T" entries)
at_least "levels" $((entries / 2)) 64
is "records kept and dropped" $((entries + 2 * $(cpu_stat "$T" 'dropped events'))) 300
echo function_graph >"$T/current_tracer"
echo 150 >/sys/module/pt_storm/parameters/descend
at_least "records beside Linux's" "$entries" "$(cpu_stat "$T" entries)"
