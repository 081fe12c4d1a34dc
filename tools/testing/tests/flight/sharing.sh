# SPDX-License-Identifier: GPL-2.0
# Recorders share sites with kprobes, live patches and BPF, under replay. Stacks stay whole.
# needs: POKETRACE_FLIGHT LIVEPATCH
# full: othergcc
I=$T/instances/one
patch=/sys/kernel/livepatch/pt_livepatch

gain() {
	cat /sys/module/pt_target/parameters/gain
}

share() {
	echo "$1" >"$I/current_tracer"
	calls stack 1
	is "arguments on the stack" "$(gain)" 1

	ops "new 0 stack" "filter 0 pt_target_b" "register 0"
	calls outer 1
	has /sys/module/pt_ops/parameters/stack ' pt_target_b .*pt_target_outer .*pt_target_call .*param_attr_store'
	ops "free 0"
	perf record -q -o chains -e ftrace:function --filter 'ip == read_zero' -g --kernel-callchains reads 1
	cp /proc/kallsyms .
	perf script -i chains --kallsyms kallsyms | xargs >chain
	has chain ' ksys_read.* (do_syscall_64|system_call_exception)'
	lacks chain return_to_handler

	echo 'p:in pt_target_a' 'r:out pt_target_a' | xargs -n 2 >"$T/kprobe_events"
	echo 1 >"$T/events/kprobes/enable"
	: >"$T/trace"
	: >"$I/trace"
	calls a 3
	is "probes and records" "$(count "$T/trace" ' (in|out): ') $(count "$I/trace" '[:|] +pt_target_a')" "6 3"
	echo 0 >"$T/events/kprobes/enable"
	: >"$T/kprobe_events"

	if configured FPROBE_EVENTS; then
		echo 'f:back pt_target_b%return' >"$T/dynamic_events"
		echo 1 >"$T/events/fprobes/enable"
		calls outer 1
		echo 0 >"$T/events/fprobes/enable"
		has "$T/trace" 'back: \(pt_target_outer.* <- pt_target_b'
		: >"$T/dynamic_events"
	fi

	# It sleeps under calls whose returns are hooked, and must not hold up the transition.
	sleep 1000 &
	sleeper=$!
	await grep -q hrtimer_nanosleep /proc/$sleeper/stack
	load pt_livepatch
	await grep -qx 0 $patch/transition
	calls c 2
	is "a patched function" "$(gain) $(count "$I/trace" '[:|] +pt_target_c[ (]')" "42 2"
	echo 0 >$patch/enabled
	await rmmod pt_livepatch 2>/dev/null

	if configured DYNAMIC_FTRACE_WITH_DIRECT_CALLS && configured DEBUG_INFO_BTF; then
		is "beside fexit" "$(bpf_client count fexit read_zero 'reads 4') $(count "$I/trace" '[:|] +read_zero')" "4 4"
	fi

	# The sleeper's frames outlive their recorder, and then another run of it.
	echo nop >"$I/current_tracer"
	echo "$1" >"$I/current_tracer"
	kill $sleeper
	wait $sleeper || is "the sleeper's end" $? 143
	echo 1 >"$I/options/funcgraph-proc"
	lacks "$I/trace" "-$sleeper .*hrtimer_nanosleep"
	echo 0 >"$I/options/funcgraph-proc"
	echo nop >"$I/current_tracer"
}

load_ops
mkdir "$I"
echo 'pt_target_*' read_zero ksys_read param_attr_store hrtimer_nanosleep >"$I/set_ftrace_filter"
replayed share function_flight
replayed share function_graph_flight
