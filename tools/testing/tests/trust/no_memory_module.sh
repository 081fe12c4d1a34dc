# SPDX-License-Identifier: GPL-2.0
# Each allocation of a module load, and of a filter write, fails in turn under a tracer.
# full: debug
echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
echo 0 >/sys/kernel/debug/failslab/verbose
filter=$T/set_ftrace_filter

echo read_zero >"$filter"
echo function >"$T/current_tracer"
nth=0 result=
until [ "$result" = spared ]; do
	nth=$((nth + 1))
	echo read_zero >"$filter"
	result=$(echo write_null | put -a -f $nth "$filter")
	is "sites at allocation $nth" "$(cut -d ' ' -f 1 "$T/enabled_functions")" "$(cat "$filter")"
	has "$filter" '^read_zero$'
done

has_sites() {
	[ "$(echo pt_late_work | put "$T/stack_trace_filter")" = ok ]
}

is_whole() {
	grep -q '^pt_late_work .* (2) .*tramp: ' "$T/enabled_functions"
}

# With a second instance, the load needs a new chain and a new trampoline.
mkdir "$T/instances/one"
echo write_null >"$T/instances/one/set_ftrace_filter"
echo function >"$T/instances/one/current_tracer"
sites=$(state sites) nth=0 result='' repairs=0
until [ "$result" = spared ]; do
	nth=$((nth + 1))
	echo read_zero pt_late_work:mod:pt_late >"$filter"
	echo pt_late_work:mod:pt_late >"$T/instances/one/set_ftrace_filter"
	result=$(put -m -f $nth /opt/modules/pt_late.ko)
	# Only a module that got no table of sites stays untraced.
	if [ -e /sys/module/pt_late ] && has_sites; then
		is_whole || repairs=$((repairs + 1))
		await is_whole
		: >"$T/trace"
		rmmod pt_late
		is "the call from exit, allocation $nth" "$(count "$T/trace" ' <-')" 1
	fi
	[ ! -e /sys/module/pt_late ] || rmmod pt_late
	is "after allocation $nth" "$(state sites) $(count "$T/enabled_functions" '^[a-z]')" "$sites 1"
done
at_least "loads that needed a repair" $repairs 3
