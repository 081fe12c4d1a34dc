# SPDX-License-Identifier: GPL-2.0
# PID filters under each tracer, with and without following forks.
# full: bare
echo read_zero >"$T/set_ftrace_filter"
for tracer in $(xargs -n 1 <"$T/available_tracers" | grep '^function'); do
	echo "$tracer" >"$T/current_tracer"
	sh -c "echo \$\$ >$T/set_ftrace_pid; exec reads 3"
	reads 10
	is "$tracer: one task" "$(count "$T/trace" read_zero)" 3

	sh -c "echo \$\$ >$T/set_ftrace_pid; exec reads 10 2"
	is "$tracer: not its children" "$(count "$T/trace" read_zero)" 3
	echo 1 >"$T/options/function-fork"
	sh -c "echo \$\$ >$T/set_ftrace_pid; exec reads 10 2"
	echo 0 >"$T/options/function-fork"
	is "$tracer: following forks" "$(count "$T/trace" read_zero)" 23

	: >"$T/set_ftrace_pid"
	is "an empty list" "$(cat "$T/set_ftrace_pid")" "no pid"
	sh -c "echo \$\$ >$T/set_ftrace_notrace_pid; exec reads 50"
	reads 2
	is "$tracer: all but one task" "$(count "$T/trace" read_zero)" 25
	: >"$T/set_ftrace_notrace_pid"
done
has "$T/current_tracer" '^function'
