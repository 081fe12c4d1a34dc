# SPDX-License-Identifier: GPL-2.0
# The profiler charges a function for its callees only with graph-time.
# Linux 7.3's tracing core never passes that option on, to either engine.
# linux: 6.12
which_are_slow() {
	echo "$1" >"$T/options/graph-time"
	echo 1 >"$T/function_profile_enabled"
	calls waiter 1
	echo 0 >"$T/function_profile_enabled"
	cat "$T"/trace_stat/function* | awk '/pt_target_(slow|waiter)/ { took[$1] = int($3) }
		END { print (took["pt_target_slow"] >= 1900), (took["pt_target_waiter"] >= 1900) }'
}

load pt_target
echo pt_target_slow pt_target_waiter >"$T/set_ftrace_filter"
is "slow without graph-time: callee, caller" "$(which_are_slow 0)" "1 0"
is "slow with it" "$(which_are_slow 1)" "1 1"
