# SPDX-License-Identifier: GPL-2.0
# While nobody records, code that comes and goes writes no record, and no module's text is read.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
echo perf_output_begin jump_label_lock >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
come_and_go() {
	: >"$T/trace"
	load pt_late
	rmmod pt_late
	bpf_client count fexit read_zero true
	await has_no_bpf_image
	cp "$T/trace" trace
}
come_and_go
lacks trace 'perf_output_begin|<-(try_to_tell|send_batch|tell_)'
replayed come_and_go
has trace 'perf_output_begin <-perf_event_text_poke'
has trace 'jump_label_lock <-(try_to_tell|send_batch|tell_)'
