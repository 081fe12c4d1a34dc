# SPDX-License-Identifier: GPL-2.0
# kprobe.multi overrides a function's result, whether the graph tracer comes before or after.
# needs: BPF_KPROBE_OVERRIDE
call=sys_setpriority
[ "$ARCH" != x86_64 ] || call=__x64_sys_setpriority
graph="echo function_graph >$T/current_tracer"
try='busybox renice 0 $$ 2>&1 | grep -c "out of domain"'

echo $call '*syscall*' >"$T/set_ftrace_filter"
is alone "$(bpf_client refuse $call "$try")" 1
is "the graph tracer second" "$(bpf_client refuse $call "$graph; $try")" 1
is "the graph tracer first" "$(bpf_client refuse $call "$try")" 1
has "$T/trace" setpriority
