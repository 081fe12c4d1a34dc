# SPDX-License-Identifier: GPL-2.0
# Root's perf report, with no option, names a trampoline that has gone.
load_ops
attach="echo register 0 >$OPS"
calls='echo a 300000 >/sys/module/pt_target/parameters/call'
ops "new 0" "filter 0 pt_target_a"

named_after() {
	perf record --quiet --no-buildid --no-bpf-event --synth=no -e cpu-clock -F 5000 sh -c "$1"
	address=$(sed -n 's/^trampoline: \([0-9a-f]*\) .*/\1/p' "$T/poketrace_state")
	ops "unregister 0"
	await state_is pending_frees 0
	lacks /proc/kallsyms " ftrace_trampoline"
	perf script -v -F ip,sym >samples 2>log
	has log 'Using /proc/kcore'
	has samples "${address%??}[0-9a-f]{2} freed_ftrace_trampoline"
	perf report --stdio --sort sym 2>/dev/null | has - '%.*ftrace_trampoline'
}

await state_is pending_frees 0
named_after "$attach; $calls"
eval "$attach"
named_after "$calls"
