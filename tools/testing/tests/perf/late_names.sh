# SPDX-License-Identifier: GPL-2.0
# perf names a trampoline that is older than the recording, and gone by the report.
load_ops
ops "new 0 relay" "filter 0 pt_target_a" "register 0"
# The callback calls pt_target_b(), so each sample there has the trampoline in its call chain.
echo 'p:test/inner pt_target:pt_target_b' >"$T/kprobe_events"
address=$(sed -n 's/^trampoline: \([0-9a-f]*\) .*/\1/p' "$T/poketrace_state")
perf record --quiet --no-buildid --no-bpf-event --synth=no -g --kernel-callchains -e test:inner \
	sh -c 'echo a 5 >/sys/module/pt_target/parameters/call'
ops "free 0"
await state_is pending_frees 0
cp /proc/kallsyms kallsyms
lacks kallsyms " ftrace_trampoline"

perf script --kallsyms kallsyms -F ip,sym >samples 2>/dev/null
is "frames in the trampoline" "$(count samples "${address%????}[0-9a-f]{4} ftrace_trampoline")" 5
perf report --stdio --children -g none --kallsyms kallsyms --sort sym 2>/dev/null |
	has - '100.00%.*ftrace_trampoline'
