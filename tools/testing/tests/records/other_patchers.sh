# SPDX-License-Identifier: GPL-2.0
# Replay stays exact with tracepoints, and with kprobes of every kind.
# full: othergcc
probes() {
	echo 1 >"$T/events/sched/sched_switch/enable"
	echo 'p:site read_zero' >"$T/kprobe_events"
	echo 'r:return read_zero' >>"$T/kprobe_events"
	# Far enough apart to be optimised. On x86, those inside an instruction are refused.
	for function in vfs_read ksys_read do_sys_openat2; do
		for offset in 20 32 44 56 68 80; do
			echo "p $function+$offset" | put -a "$T/kprobe_events" >>placed
		done
	done
	has placed ok
	echo 1 >"$T/events/kprobes/enable"
	await grep -q OPTIMIZED /sys/kernel/debug/kprobes/list
	reads 3
	echo 0 >"$T/tracing_on"
	is "the probe at the site" "$(count "$T/trace" ' site:')" 3
}

undo() {
	disable_kprobes
	echo 0 >"$T/events/enable"
	: >"$T/kprobe_events"
}

replayed probes
replayed undo
