# SPDX-License-Identifier: GPL-2.0
# Under interrupts, NMIs, preemption, migration and a reader, each call is counted once, and no
# record is torn or has the wrong task or level.
# needs: POKETRACE_FLIGHT SMP
# full: lockdep debug othergcc
I=$T/instances/one
load pt_storm
mkdir "$I"
echo 'pt_call_*' >"$I/set_ftrace_filter"
echo 64 >"$I/buffer_size_kb"

# storm INTERRUPTS
storm() {
	: >"$I/trace"
	echo "$1" >/sys/module/pt_storm/parameters/storm
}

# counted RECORDS_FOR_A_CALL
counted() {
	is "records written" \
		$(($(cpu_stat "$I" entries) + $(cpu_stat "$I" overrun) + $(cpu_stat "$I" 'read events'))) \
		$(($(cat /sys/module/pt_storm/parameters/calls) * $1))
}

whole() {
	grep -v '^#\|LOST' "$1" >lines || true
	at_least "lines" "$(wc -l <lines)" 2000
	is "wrong lines" "$(grep -v -e 'pt_storm/\([0-3]\)-.* ??\.?? .*: pt_call_\1 <-pt_from_\1$' \
		-e ' ??[hH]?? .*: pt_call_irq <-pt_from_irq$' \
		-e ' ??[hHZ]?? .*: pt_call_nmi <-pt_from_nmi$' lines | head -n 5)" ""
}

echo function_flight >"$I/current_tracer"
storm 3000
counted 1
whole "$I/trace"

cat "$I/trace_pipe" >piped &
storm 300
echo 0 >"$I/tracing_on"
wait $!
echo 1 >"$I/tracing_on"
counted 1
whole piped

# Nothing is overwritten in a ring that has room.
echo 8192 >"$I/buffer_size_kb"
storm 100
counted 1
is "records lost" "$(cpu_stat "$I" overrun)" 0
echo 64 >"$I/buffer_size_kb"

# The callback, where the site is shared.
echo 'pt_call_*' >"$T/set_ftrace_filter"
echo 0 >"$T/tracing_on"
echo function_flight >"$T/current_tracer"
storm 3000
counted 1
whole "$I/trace"
echo nop >"$T/current_tracer"

echo function_graph_flight >"$I/current_tracer"
storm 3000
counted 2
is "tasks' calls that are not outermost" "$(count "$I/trace" '\|   +pt_call_[0-3]')" 0
at_least "tasks' calls" "$(count "$I/trace" '\|  pt_call_[0-3]')" 500
