# SPDX-License-Identifier: GPL-2.0
# Instances have their own filters.
# full: bare
mkdir "$T/instances/one" "$T/instances/two"
echo read_zero >"$T/instances/one/set_ftrace_filter"
echo read_zero write_null >"$T/instances/two/set_ftrace_filter"
echo read_zero >"$T/instances/two/set_ftrace_notrace"
echo function >"$T/instances/one/current_tracer"
echo function >"$T/instances/two/current_tracer"
reads 4
echo >/dev/null
is "one" "$(grep -vc '^#' "$T/instances/one/trace")" 4
is "two" "$(grep -v '^#' "$T/instances/two/trace" | sed 's/.*: //; s/ .*//')" write_null
rmdir "$T/instances/one" "$T/instances/two"
is "after removing them" "$(state ops)" 0
