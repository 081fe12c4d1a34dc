# SPDX-License-Identifier: GPL-2.0
# Times line up with another instance's, durations are right, and tasks have their names.
# needs: POKETRACE_FLIGHT
I=$T/instances/one

# Takes two times from Linux and then two of ours. Prints how many came, and how many pairs agree.
pairs_near() {
	awk 'function is_near(gap) { return gap < 20e-6 && gap > -20e-6 }
		{ time[NR] = $1 + 0 }
		END { print NR, is_near(time[1] - time[3]) + is_near(time[2] - time[4]) }'
}

load pt_target
mkdir "$I"
echo pt_target_a | tee "$I/set_ftrace_filter" >"$T/set_ftrace_filter"
echo function >"$T/current_tracer"
echo function_flight >"$I/current_tracer"
for clock in boot local; do
	echo $clock | tee "$I/trace_clock" >"$T/trace_clock"
	calls a 1
	sleep 1
	calls a 1
	echo 0 >"$I/tracing_on"
	sleep 1
	is "calls within 20 us of Linux's, by $clock" \
		"$(awk '/ pt_target_a / { print $4 }' "$T/trace" "$I/trace" | pairs_near)" "4 2"
	echo 1 >"$I/tracing_on"
done
echo nop >"$T/current_tracer"

echo read_zero >"$I/set_ftrace_filter"
taskset 1 reads 1 &
wait $!
has "$I/trace" "^ +reads-$! +\[000\] .* read_zero <-"

# The sleep has more cycles than a record has bits for.
echo pt_target_slow hrtimer_nanosleep | tee "$I/set_ftrace_filter" >"$T/set_ftrace_filter"
echo function_graph >"$T/current_tracer"
echo function_graph_flight >"$I/current_tracer"
calls waiter 1
sleep 9
is "durations within 20 us of Linux's" "$(cat "$T/trace" "$I/trace" | grep -Eo '[0-9.]+ us' |
	awk '{ printf "%.6f\n", $1 / 1e6 }' | pairs_near)" "4 2"
has "$I/trace" ' 900[0-9]{4} us '

# The clock is stepped after two calls, which then have to stay half a second apart.
# Linux merges CPUs by time, so after a step back only each CPU's own order holds.
taskset -p 1 $$ >/dev/null
echo nop >"$T/current_tracer"
echo pt_target_a pt_target_b >"$I/set_ftrace_filter"
echo function_flight >"$I/current_tracer"
echo tai >"$I/trace_clock"
for step in +3600 -3600; do
	: >"$I/trace"
	calls a 1
	echo one >"$I/trace_marker"
	usleep 500000
	calls b 1
	date -s "@$(($(date +%s) + step))" >/dev/null
	calls a 1
	is "the order around a step of $step" "$(grep -Eo 'target_[ab]|one$' "$I/trace" | xargs)" \
		"target_a one target_b target_a"
	is "tenths of a second, and then hours" "$(awk '/ pt_target_/ { time[n++] = $4 }
		END { printf "%d %+.0f", (time[1] - time[0]) * 10, (time[2] - time[1]) / 3600 }' \
		"$I/trace")" "5 ${step%3600}1"
done
