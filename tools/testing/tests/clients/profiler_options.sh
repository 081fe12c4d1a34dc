# SPDX-License-Identifier: GPL-2.0
# The profiler leaves sleep out, and shows offsets for names, when it is asked to.
# linux: 7.3
trap 'echo 1 >"$T/options/sleep-time"; echo 0 >"$T/options/prof-text-offset"' EXIT
profile() {
	echo 1 >"$T/function_profile_enabled"
	usleep 200000
	calls a 3
	echo 0 >"$T/function_profile_enabled"
	cat "$T"/trace_stat/function* >profile
}

slept() {
	echo "$1" >"$T/options/sleep-time"
	profile
	awk '/hrtimer_nanosleep/ { took += $3 } END { print (took >= 190000) }' profile
}

load pt_target
echo hrtimer_nanosleep pt_target_a >"$T/set_ftrace_filter"
is "with sleep-time, and without" "$(slept 1) $(slept 0)" "1 0"
echo 1 >"$T/options/prof-text-offset"
profile
has profile '^ +_text\+0x[0-9a-f]+ +[1-9]'
has profile '^ +pt_target\+0x[0-9a-f]+ +3 '
