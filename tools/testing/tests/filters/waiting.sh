# SPDX-License-Identifier: GPL-2.0
# Patterns that wait for modules keep their order, and each is taken back or used up alone.
filter=$T/set_ftrace_filter
lines() {
	xargs <"$filter"
}

echo z:mod:one pt_twin:mod:pt_late y:mod:two x:mod:one pt_late_work:mod:pt_late >"$filter"
echo w:mod:two >>"$filter"
is "as written" "$(lines)" \
	"z:mod:one pt_twin:mod:pt_late y:mod:two x:mod:one pt_late_work:mod:pt_late w:mod:two"
refused EINVAL "$filter" '!y:mod:one'
echo '!y:mod:two !:mod:one' >>"$filter"
is "taken back" "$(lines)" "pt_twin:mod:pt_late pt_late_work:mod:pt_late w:mod:two"
load pt_late
is "used up" "$(words "$filter")" "pt_late_work [pt_late] pt_twin [pt_late] w:mod:two"

echo :mod:pt_target '*:mod:two' >"$filter"
is "a whole module, as typed" "$(lines)" ":mod:pt_target *:mod:two"
load pt_target
has "$filter" '^pt_target_a \[pt_target\]$'
lacks "$filter" mod:pt_target

# 1,024 lines of 64 bytes are exactly the limit, and one that is taken back makes room.
seq 1024 | xargs printf 'f%051d:mod:absent\n' >full
is "a full filter" "$(put "$filter" <full)" ok
refused ENOSPC "$filter" a:mod:absent
cmp full "$filter" || fail "a full filter reads differently"
echo "!$(head -n 1 full) a:mod:absent" >>"$filter"
is "the last line" "$(tail -n 1 "$filter")" a:mod:absent
