# SPDX-License-Identifier: GPL-2.0
# Debian's perf counts and samples the function event, beside the function tracer.
# full: debug
echo read_zero >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
perf stat -x , -o counts -e ftrace:function --filter 'ip == read_zero' reads 50 2
has counts '^100,'
is "the function tracer meanwhile" "$(count "$T/trace" 'read_zero <-')" 100
echo nop >"$T/current_tracer"

perf record --quiet --no-buildid --no-bpf-event --synth=no -e ftrace:function -g --kernel-callchains \
	--filter 'ip == read_zero || ip == perf_*' reads 20
perf script --kallsyms /proc/kallsyms -F trace,ip,sym >samples 2>/dev/null
# A newer perf leaves the parent out.
is "samples" "$(count samples '^ *read_zero( <-- |$)')" 20
is "call chains" "$(awk -v RS= '/^ *read_zero[ \n]/ && / ksys_read\n/ { n++ } END { print n }' samples)" 20
has samples '^ *perf_[a-z_]+( <-- |$)'
