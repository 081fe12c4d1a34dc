# SPDX-License-Identifier: GPL-2.0
# poketrace status names BPF programs, however they are attached.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
echo 1 >/proc/sys/kernel/bpf_stats_enabled
echo 'reads 4; poketrace status "read_*" >status' >innermost
bpf_client count kprobe read_zero "bpf_client count fentry read_zero \
	'bpf_client count fexit read_zero \"sh innermost\"'"
echo 0 >/proc/sys/kernel/bpf_stats_enabled
cat status
has status '^        fentry BPF program [0-9]+ test: 4 calls$'
has status '^        fexit BPF program [0-9]+ test: 4 calls$'
has status '^        kprobe BPF program [0-9]+ counter: 4 calls$'
is "programs" "$(count status 'BPF program')" 3
if configured FPROBE; then
	bpf_client count multi read_zero,write_null 'poketrace status >status'
	is "functions of kprobe.multi" "$(count status 'kprobe.multi BPF program [0-9]+ counter$')" 2
fi
if configured HAVE_SINGLE_FTRACE_DIRECT_OPS; then
	echo read_zero write_null | bpf_many FEXIT 'poketrace status >status'
	is "functions of tracing.multi" "$(count status 'tracing.multi BPF program [0-9]+ test$')" 2
fi
