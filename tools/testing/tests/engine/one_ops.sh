# SPDX-License-Identifier: GPL-2.0
# One ops counts exactly, through either entry point, and leaves nothing behind.
# full: plain debug othergcc
load_ops
ops "new 0" "filter 0 pt_target_a"
calls a 5
is "before registering" "$(hits 0)" 0
ops "register 0"
calls a 7
calls b 3
is "calls of a" "$(hits 0)" 7
calls outer 2
is "local and global entry" "$(hits 0)" 4
has "$T/enabled_functions" \
	'^pt_target_a \[pt_target\] \(1\) +.tramp: 0x[0-9a-f]{16} \(pt_count\+0x0/0x[0-9a-f]+ \[pt_ops\]\) ->pt_count'
has "$T/poketrace_state" '^trampoline: [0-9a-f]{16} size=[0-9]+ sites=1 ->pt_count'
is "trampolines in kallsyms" "$(count /proc/kallsyms ' ftrace_trampoline.\[__builtin__ftrace\]')" 1

ops "unregister 0"
calls a 5
is "after unregistering" "$(hits 0)" 0
lacks "$T/enabled_functions" .
has "$T/touched_functions" '^pt_target_a .* \(0\)'

ops "tenfold 0" "register 0"
calls a 2
is "a changed callback" "$(hits 0)" 20
ops "free 0"
await state_is pending_frees 0
is "trampolines" "$(state trampolines)" 0
is "dyn_ftrace_total_info" "$(sed 's/ .*//; q' "$T/dyn_ftrace_total_info")" \
	"$(wc -l <"$T/available_filter_functions")"
