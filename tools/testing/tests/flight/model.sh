# SPDX-License-Identifier: GPL-2.0
# The raw rings against a plain model. Each source of pt_storm returns 1, 2, 3 and so on. Whatever
# the interrupts, NMIs, migrations and overwriting, no call is invented, repeated, misordered or
# given to another source, and those that are recorded and lost add up to those that were made.
# needs: POKETRACE_FLIGHT SMP
# full: lockdep debug othergcc
I=$T/instances/one
load pt_storm
mkdir "$I"
echo 'pt_call_*' >"$I/set_ftrace_filter"
awk '/ pt_call_/ { print $1, substr($2, 9) }' "$T/available_filter_functions_addrs" >sources

# check INTERRUPTS KILOBYTES: prints how many records were lost.
check() {
	echo nop >"$I/current_tracer"
	echo "$2" >"$I/buffer_size_kb"
	echo function_graph_flight >"$I/current_tracer"
	echo "$1" >/sys/module/pt_storm/parameters/storm
	cat "$I"/per_cpu/*/flight_raw | poketrace ring - >records
	awk -v made="$(cat /sys/module/pt_storm/parameters/calls)" '
		function wrong(why) { if (++faults < 5) print why ": " $0 >"/dev/stderr" }
		NR == FNR { source[$1] = $2; next }
		/^CPU/ { lost += $4; next }
		{ kept++; sub(/^>/, ""); who = source[$7]; place = who " " $2 }
		who == "" { wrong("invented") }
		who ~ /^[0-3]$/ && ($4 != "pt_storm/" who && $4 != "?" || $5 != "task") { wrong("not the task") }
		who == "irq" && $5 != "hardirq" || who == "nmi" && $5 == "task" { wrong("not the level") }
		$6 != "return" { next }
		seen[who " " $9]++ { wrong("repeated") }
		{ value = sprintf("%16s", $9) }
		value <= last[place] { wrong("misordered") }
		{ last[place] = value }
		END { if (kept + lost != 2 * made) wrong(kept " kept, " lost " lost, " made " calls")
		      print lost + 0; exit faults > 0 }' sources records || fail "the model disagrees"
}

for clock in 1 0; do
	echo $clock >"$I/options/flight-clock"
	check 100 8192 >lost
	is "records lost from a large ring" "$(cat lost)" 0
	check 1500 64 >lost
	at_least "records lost from a small one" "$(cat lost)" 10000
done

is "who may read the rings" "$(stat -c '%a %u %g' "$I/per_cpu/cpu0/flight_raw")" \
	"$(stat -c '%a %u %g' "$I/per_cpu/cpu0/trace_pipe_raw")"
cat "$I/per_cpu/cpu0/flight_raw" >ring
printf '\002' | dd of=ring bs=1 seek=8 conv=notrunc 2>/dev/null
! poketrace ring ring 2>error || fail "it reads another version"
has error 'format version 2'
