# SPDX-License-Identifier: GPL-2.0
# Debian's perf sees each step of a trampoline's life, in order.
# full: plain othergcc
/opt/guest/record-life
is "traced calls" "$(count trace 'read_zero <-')" 2
poketrace check recording
poketrace history recording --kind site,trampoline | tee changes
# Leave out the time, the task, offsets, sizes, ThinLTO's suffixes, and what lies on the way on powerpc.
grep -Ev "'s stub|site +\w*veneers" changes | sed -E 's/^[^ ]+ +[^ ]+ +//; s/ +/ /g; s/\+0x[0-9a-f]+//g
	s/ at 0x.*//; s/[0-9]+ bytes/CODE/; s/bl? [^ ]+ \(to ([^)]+)\)/call \1/g; s/callq/call/g
	s/\.llvm\.[0-9]+//g' >got
closed=ftrace_stub
[ "$ARCH" = x86_64 ] || closed=nothing
cat >expected <<-END
	trampoline ftrace_trampoline#1 comes
	trampoline ftrace_trampoline#1 NULL -> CODE, calling function_trace_call
	site write_null nop -> call ftrace_trampoline#1
	site read_zero nop -> call ftrace_trampoline#1
	trampoline ftrace_trampoline#1 call function_trace_call -> call ftrace_pid_func
	site write_null call ftrace_trampoline#1 -> nop
	site read_zero call ftrace_trampoline#1 -> nop
	trampoline ftrace_trampoline#1 call ftrace_pid_func -> call $closed
	trampoline ftrace_trampoline#1 CODE -> NULL
	trampoline ftrace_trampoline#1 goes
END
# The compiler decides which of the two functions comes first.
alike='s/write_null|read_zero/SITE/'
is "the history" "$(sed -E "$alike" got)" "$(sed -E "$alike" expected)"
is "the sites" "$(sort got)" "$(sort expected)"
address=$(sed -nE 's/.*ftrace_trampoline#1 +comes at 0x([0-9a-f]+).*/\1/p' changes)
is "records of the trampoline in perf's own listing" "$(perf script -i recording/data \
	--show-text-poke-events 2>/dev/null | count - "TEXT_POKE $address .*(old|new) len 0")" 2
