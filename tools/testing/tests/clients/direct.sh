# SPDX-License-Identifier: GPL-2.0
# Direct calls: single, multi, modified, beside other ops, and on the dispatcher.
# needs: DYNAMIC_FTRACE_WITH_DIRECT_CALLS
# full: lockdep plain
direct=/sys/module/pt_direct/parameters
counted() {
	echo 0 >$direct/first
	echo 0 >$direct/second
	calls a 1
	calls b 10
	echo "$(cat $direct/first) $(cat $direct/second) $(cat /sys/module/pt_target/parameters/gain)"
}

calls_directly() {
	echo single >$direct/command
	is single "$(counted) $(state sites_direct) $(state trampolines)" "1 0 1 1 0"
	refused EBUSY $direct/command rival
	ops "new 2 ipmodify" "filter 2 pt_target_c" "register 2"
	refused EBUSY $direct/command widen
	ops "free 2"
	has "$T/enabled_functions" '^pt_target_a .* \(1\) R   D   M .tramp: .* \(call_direct_funcs\+0x0/'
	has "$T/enabled_functions" 'direct-->pt_first'
	echo modify >$direct/command
	is modified "$(counted)" "0 1 1"
	echo detach >$direct/command

	echo multi >$direct/command
	ops "new 0" "filter 0 pt_target_a" "register 0"
	is "multi, beside an ops" "$(counted) $(hits 0)" "11 0 1 1"
	echo modify >$direct/command
	is "multi, modified" "$(counted) $(hits 0)" "0 11 1 1"

	echo 0 >/sys/module/poketrace/parameters/max_text_kb
	ops "filter 0 pt_target_c" "new 1" "filter 1 pt_target_a" "register 1"
	is "on the dispatcher" "$(counted) $(hits 1) $(state sites_on_dispatcher)" "0 11 1 1 2"
	echo 16384 >/sys/module/poketrace/parameters/max_text_kb
	ops "free 0" "free 1"
	echo detach >$direct/command
	is detached "$(counted)" "0 0 1"

	echo sharing >$direct/command
	ops "new 2 ipmodify" "filter 2 pt_target_[ab]" "register 2"
	is "sharing both sites" "$(counted) $(hits 2)" "0 11 1 11"
	ops "free 2"
	is "no longer sharing" "$(counted)" "11 0 1"
	echo detach >$direct/command
}

load_ops
load pt_direct
replayed calls_directly
