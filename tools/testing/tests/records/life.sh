# SPDX-License-Identifier: GPL-2.0
# Debian's perf sees each step of a trampoline's life, in order.
# full: plain othergcc
/opt/guest/record-life
cat timeline
is "traced calls" "$(count trace 'read_zero <-')" 2
sed -E 's/^.* ms  //; s/ +/ /g; s/ at [0-9a-f]+//; s/, [0-9]+ bytes//; s/\+0x[0-9a-f]+//' timeline |
	grep -Ev '^TEXT_POKE \w*(veneers|ool_stub)' | sed -E 's/(NOP -> CALL) .*/\1/' >got
closed=ftrace_stub
[ "$ARCH" = x86_64 ] || closed=nothing
cat >expected <<-END
	KSYMBOL register ftrace_trampoline
	TEXT_POKE NULL -> trampoline
	TEXT_POKE write_null: NOP -> CALL
	TEXT_POKE read_zero: NOP -> CALL
	TEXT_POKE trampoline: CALL -> CALL (function_trace_call -> ftrace_pid_func)
	TEXT_POKE write_null: CALL -> NOP
	TEXT_POKE read_zero: CALL -> NOP
	TEXT_POKE trampoline: CALL -> CALL (ftrace_pid_func -> $closed)
	TEXT_POKE trampoline -> NULL, as last recorded
	KSYMBOL unregister ftrace_trampoline
END
# The compiler decides which of the two functions comes first.
alike='s/write_null|read_zero/SITE/'
is "the timeline" "$(sed -E "$alike" got)" "$(sed -E "$alike" expected)"
is "the sites" "$(sort got)" "$(sort expected)"
