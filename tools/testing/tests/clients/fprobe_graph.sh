# SPDX-License-Identifier: GPL-2.0
# fprobes that ride on the graph tracer come and go beside it, and see registers at both ends.
# linux: 7.3
# full: lockdep
probes() {
	# shellcheck disable=SC2016
	printf '%s\n' 'f:f/in pt_target_a value=$arg1:u64' \
		'f:f/out pt_target_a%return value=$arg1:u64 result=$retval:u64' \
		'f:f/other pt_target_b%return' >"$T/dynamic_events"
	echo 1 >"$T/events/f/enable"
	has "$T/enabled_functions" 'subops: \{ent:fprobe_fgraph_entry.* ret:fprobe_return'
	calls a 5
	calls b 2
	has "$T/trace" ' in: .* value=4$'
	has "$T/trace" ' out: \(pt_target_call.* value=4 result=5$'

	echo 0 >"$T/events/f/other/enable"
	lacks "$T/enabled_functions" '^pt_target_b'
	calls a 1
	calls b 1
	is "counts" "$(count "$T/trace" ' in: ') $(count "$T/trace" ' out: ') $(count "$T/trace" ' other: ')" \
		"6 6 2"
	echo 0 >"$T/events/enable"
	: >"$T/dynamic_events"
}

load pt_target
replayed probes
