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

sites=$(state sites) nth=0 result=
until [ "$result" = spared ]; do
	nth=$((nth + 1))
	echo read_zero pt_late_work:mod:pt_late >"$filter"
	result=$(put -m -f $nth /opt/modules/pt_late.ko)
	[ ! -e /sys/module/pt_late ] || rmmod pt_late
	is "after allocation $nth" "$(state sites) $(count "$T/enabled_functions" '^[a-z]')" "$sites 1"
done
at_least "allocations tried" $nth 10
has "$T/trace" ' <-'
