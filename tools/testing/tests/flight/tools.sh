# SPDX-License-Identifier: GPL-2.0
# Debian's trace-cmd starts, stops, extracts and records a recorder as it does Linux's tracers.
# needs: POKETRACE_FLIGHT
trace-cmd start -p function_flight -l read_zero >/dev/null
reads 14
trace-cmd stop
reads 1
trace-cmd extract >/dev/null 2>&1
is "extracted" "$(trace-cmd report | count - 'reads-[0-9]+ .* function: +read_zero')" 14

trace-cmd start -p function_graph_flight -l read_zero -l ksys_read >/dev/null
reads 15
trace-cmd stop
trace-cmd extract >/dev/null 2>&1
trace-cmd report >printed
is "entries" "$(count printed 'reads-.*funcgraph_entry: .*\|    read_zero\(\)')" 15
has printed 'reads-.*funcgraph_exit: +[0-9]+\.[0-9]*[1-9][0-9]* us +\|  \}'

if configured FUNCTION_GRAPH_RETVAL; then
	load pt_target
	trace-cmd start -p function_graph_flight -l pt_target_a >/dev/null
	calls a 3
	trace-cmd stop
	rmmod pt_target
	trace-cmd extract >/dev/null 2>&1
	is "values, from a module that has gone" "$(trace-cmd report -R |
		sed -n 's/.*funcgraph_exit.*func=\([a-z_]*\).* retval=\(0x\)\?\([0-9]\).*/\3/p' | xargs)" "3 2 1"
	is "its name" "$(trace-cmd report | count - 'pt_target_a\(')" 3
fi

trace-cmd record -q -p function_flight -l read_zero reads 16 >/dev/null 2>&1
is "recorded" "$(trace-cmd report | count - 'function: +read_zero')" 16
trace-cmd reset >/dev/null 2>&1
