# SPDX-License-Identifier: GPL-2.0
# A recorder takes about the buffer's size, and gives it back. A start without memory changes nothing.
# needs: POKETRACE_FLIGHT
free_mb() {
	awk -v page="$(getconf PAGESIZE)" '/pages free|count:/ { n += $NF }
		END { print int(n * page / 1048576) }' /proc/zoneinfo
}

echo read_zero >"$T/set_ftrace_filter"
echo 50000 >"$T/buffer_size_kb"
before=$(free_mb) buffers=$((50 * $(nproc)))
echo function_flight >"$T/current_tracer"
at_least "MB within 1.5 times the buffers" $((buffers * 3 / 2 - (before - $(free_mb)))) 0
reads 3
exec 7<"$T/trace"
echo nop >"$T/current_tracer"
echo function_graph_flight >"$T/current_tracer"
echo nop >"$T/current_tracer"
is "calls in a file that stayed open" "$(count - 'read_zero <-' <&7)" 3
exec 7<&-
at_least "MB within 20 of the start" $((20 - (before - $(free_mb)))) 0

echo $(($(free_mb) * 600 / $(nproc))) >"$T/buffer_size_kb"
echo function >"$T/current_tracer"
before=$(free_mb)
refused ENOMEM "$T/current_tracer" function_graph_flight
has "$T/error_log" 'No memory for a flight recorder'
is "the tracer" "$(cat "$T/current_tracer")" function
at_least "MB within 20 of before" $((20 - (before - $(free_mb)))) 0
echo 1408 >"$T/buffer_size_kb"
