# SPDX-License-Identifier: GPL-2.0
# A marked direct target is jumped to: alone, in a chain and from the dispatcher.
# arch: x86
# linux: 7.3
# full: lockdep plain
direct=/sys/module/pt_direct/parameters
gain() {
	calls a 1
	cat /sys/module/pt_target/parameters/gain
}

on_each_route() {
	echo single >$direct/command
	echo jump >$direct/command
	is alone "$(gain) $(state sites_direct)" "7 1"
	has "$T/enabled_functions" 'direct\(jmp\)-->pt_jumped'
	ops "new 0" "filter 0 pt_target_a" "register 0"
	is "in a chain" "$(gain) $(hits 0) $(state sites_on_trampolines)" "7 1 1"
	echo 0 >/sys/module/poketrace/parameters/max_text_kb
	ops "new 1" "filter 1 pt_target_a" "register 1"
	is "on the dispatcher" "$(gain) $(hits 1) $(state sites_on_dispatcher)" "7 1 1"
	echo 16384 >/sys/module/poketrace/parameters/max_text_kb
	ops "free 1"
	echo modify >$direct/command
	is "called again" "$(gain) $(cat $direct/second)" "1 1"
	ops "free 0"
	echo detach >$direct/command
}

load_ops
load pt_direct
replayed on_each_route
