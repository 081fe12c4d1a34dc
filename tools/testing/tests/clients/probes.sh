# SPDX-License-Identifier: GPL-2.0
# kprobes, kretprobes and fprobes on one function, beside the graph tracer.
# full: plain othergcc
probes() {
	# shellcheck disable=SC2016
	printf '%s\n' 'p:k/entry pt_target_a value=$arg1:u64' 'r:k/exit pt_target_a result=$retval:u64' \
		'f:f/fentry pt_target_a' 'f:f/fexit pt_target_a%return' >"$T/dynamic_events"
	echo pt_target_a >"$T/set_ftrace_filter"
	echo function_graph >"$T/current_tracer"
	echo 1 >"$T/events/k/enable"
	echo 1 >"$T/events/f/enable"
	calls a 5
	for event in entry exit fentry fexit; do
		is $event "$(count "$T/trace" " $event: ")" 5
	done
	is "the graph" "$(count "$T/trace" 'pt_target_a.*\(\)( \{|;)')" 5
	has "$T/trace" 'value=4'
	has "$T/trace" 'result=5'
	echo 0 >"$T/events/enable"
	: >"$T/dynamic_events"
	echo nop >"$T/current_tracer"
}

load pt_target
replayed probes
