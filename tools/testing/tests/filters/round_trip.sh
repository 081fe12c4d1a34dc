# SPDX-License-Identifier: GPL-2.0
# What the files print can be written back.
filter=$T/set_ftrace_filter
round_trip() {
	cat "$1" >saved
	is "writing back" "$(put "$1" <saved)" ok
	cmp saved "$1" || fail "$1 changed"
}

load pt_target
load pt_late
round_trip "$filter"
round_trip "$T/set_ftrace_notrace"
echo pt_twin >"$filter"
is "a name that two modules have" "$(words "$filter")" "pt_twin [pt_late] pt_twin [pt_target]"
round_trip "$filter"
echo '!pt_twin [pt_target]' >>"$filter"
is "removing one of them" "$(cat "$filter")" "pt_twin [pt_late]"
echo 'read_zero pt_target_? absent_*:mod:absent' >>"$filter"
round_trip "$filter"
echo '!absent_*:mod:absent' >>"$filter"
lacks "$filter" absent

grep -E '^(pt_|vfs_)' "$T/available_filter_functions" >lines
put "$filter" <lines
cmp lines "$filter" || fail "lines of available_filter_functions"
echo 'pt_twin [pt_target]' >"$T/set_graph_function"
round_trip "$T/set_graph_function"
has saved '^pt_twin \[pt_target\]$'
