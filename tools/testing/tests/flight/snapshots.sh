# SPDX-License-Identifier: GPL-2.0
# A snapshot keeps the calls before it, however it is taken. Recording goes on, and the snapshot
# outlives the recorder.
# needs: POKETRACE_FLIGHT
# full: lockdep debug
seen() {
	echo "$(count "$T/$1" '[:|] +pt_target_a') $(count "$T/$1" before)"
}

# check WHAT COMMAND...
check() {
	echo 2 >"$T/snapshot"
	: >"$T/trace"
	calls a 5
	echo before >"$T/trace_marker"
	what=$1
	shift
	"$@"
	calls b 20000
	calls a 2
	is "the snapshot by $what, and the trace" "$(seen snapshot) $(seen trace)" "5 1 2 0"
}

by_file() {
	echo 1 >"$T/$1"
}

load pt_target
taskset -p 1 $$ >/dev/null
echo pt_target_a pt_target_b >"$T/set_ftrace_filter"
echo 16 >"$T/buffer_size_kb"
for tracer in function_flight function_graph_flight; do
	echo $tracer >"$T/current_tracer"
	check "its file" by_file snapshot
	! configured RING_BUFFER_ALLOW_SWAP || check "a CPU's file" by_file per_cpu/cpu0/snapshot

	echo pt_target_c:snapshot >>"$T/set_ftrace_filter"
	check "a function" calls c 1
	echo '!pt_target_c:snapshot' >>"$T/set_ftrace_filter"

	# Not a system call's event: on Linux 7.3, lockdep complains of any trigger on those.
	echo 'snapshot if filename == "/opt/bin/reads"' >"$T/events/sched/sched_process_exec/trigger"
	check "an event" /opt/bin/reads 0
	echo '!snapshot' >"$T/events/sched/sched_process_exec/trigger"
	is "calls in the raw snapshot" \
		"$(poketrace ring "$T/per_cpu/cpu0/flight_snapshot_raw" | count - ' call ')" 5

	echo nop >"$T/current_tracer"
	is "the snapshot afterwards" "$(seen snapshot)" "5 1"
	echo 0 >"$T/snapshot"
done
echo 1408 >"$T/buffer_size_kb"
